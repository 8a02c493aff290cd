data "kubernetes_nodes" "arm" {
  metadata {
    labels = {
      "kubernetes.io/arch" = "arm64"
    }
  }
}

output "arm_nodes" {
  value = [for node in data.kubernetes_nodes.arm.nodes : node.metadata[0].name]
}
