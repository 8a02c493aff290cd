resource "kubernetes_priority_class_v1" "critical" {
  metadata {
    name = "critical"
  }

  value       = 100000
  description = "For services that customers wait on."
}
