# Remove EKS's own CNI before another goes in. If it comes back, the next plan deletes it again.
resource "kubernetes_absent" "aws_node" {
  api_version = "apps/v1"
  kind        = "DaemonSet"
  metadata {
    name      = "aws-node"
    namespace = "kube-system"
  }
}
