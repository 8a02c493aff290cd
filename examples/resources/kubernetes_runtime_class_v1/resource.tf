resource "kubernetes_runtime_class_v1" "gvisor" {
  metadata {
    name = "gvisor"
  }

  handler = "runsc"

  scheduling {
    node_selector = { "example.com/sandbox" = "gvisor" }
  }
}
