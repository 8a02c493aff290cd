//! The text of a kubeconfig with one context, called `testbed`.

use base64::prelude::{BASE64_STANDARD, Engine};

pub(crate) fn kubeconfig(url: &str, ca: &str, token: &str, namespace: &str) -> String {
    let ca = BASE64_STANDARD.encode(ca);
    format!(
        "\
apiVersion: v1
kind: Config
current-context: testbed
clusters:
  - name: testbed
    cluster:
      server: {url}
      certificate-authority-data: {ca}
users:
  - name: testbed
    user:
      token: {token}
contexts:
  - name: testbed
    context:
      cluster: testbed
      user: testbed
      namespace: {namespace}
"
    )
}
