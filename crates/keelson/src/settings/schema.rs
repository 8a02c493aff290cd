//! The arguments of the provider block.

use tfplugin::Type;
use tfplugin::schema::{Attribute, Block, NestedBlock, Nesting, Presence};

pub(super) fn provider_block() -> Block {
    Block::new([
        text("host", "The API server's URL. Variable: `KUBE_HOST`."),
        text("token", "A bearer token. Variable: `KUBE_TOKEN`."),
        text("username", "The user for HTTP basic authentication. Variable: `KUBE_USER`."),
        text("password", "The password for HTTP basic authentication. Variable: `KUBE_PASSWORD`."),
        Attribute::optional("insecure", Type::Bool)
            .describe("Accept any certificate from the server. Variable: `KUBE_INSECURE`."),
        text(
            "tls_server_name",
            "The name that the server's certificate must have, if not the host's. Variable: `KUBE_TLS_SERVER_NAME`.",
        ),
        text("client_certificate", "A client certificate, as PEM text. Variable: `KUBE_CLIENT_CERT_DATA`."),
        text("client_key", "The client certificate's key, as PEM text. Variable: `KUBE_CLIENT_KEY_DATA`."),
        text(
            "cluster_ca_certificate",
            "The CA that signed the server's certificate, as PEM text. Variable: `KUBE_CLUSTER_CA_CERT_DATA`.",
        ),
        text("config_path", "A kubeconfig file. Variable: `KUBE_CONFIG_PATH`."),
        texts("config_paths", "Kubeconfig files to merge. The first definition wins. Variable: `KUBE_CONFIG_PATHS`."),
        text("config_context", "The kubeconfig context to use instead of the current one. Variable: `KUBE_CTX`."),
        text(
            "config_context_auth_info",
            "The kubeconfig user to use instead of the context's. Variable: `KUBE_CTX_AUTH_INFO`.",
        ),
        text(
            "config_context_cluster",
            "The kubeconfig cluster to use instead of the context's. Variable: `KUBE_CTX_CLUSTER`.",
        ),
        text("proxy_url", "An `http`, `https` or `socks5` proxy for all requests. Variable: `KUBE_PROXY_URL`."),
        Attribute::optional("protect_data", Type::Bool)
            .describe("Makes it an error to delete or replace an object that holds data, a bundle's pruning included."),
        Attribute::optional("show_values", Type::Bool).describe(
            "Prints free text, such as `env` values, in plans and errors. Set it only if no input holds a secret. \
             Secrets, `set_sensitive` and `sensitive_fields` stay hidden.",
        ),
        text(
            "dry_run",
            "What a plan does when the cluster refuses a dry run of a change: `warn`, the default, or `error`. With `off`, \
             it sends none. Variable: `KUBE_DRY_RUN`.",
        ),
        text(
            "helm_path",
            "The `helm` program that renders charts. If unset, it is the one that comes with Keelson, or else the one in `PATH`.",
        ),
        registries(),
        texts("ignore_annotations", "Regular expressions for annotations that are left alone unless configured."),
        texts("ignore_labels", "Regular expressions for labels that are left alone unless configured."),
    ])
    .with(NestedBlock::list("exec", exec()))
    .with(NestedBlock::list("experiments", experiments()))
    .describe("Which cluster to manage, and how to sign in to it.")
}

fn registries() -> Attribute {
    let members = vec![
        Attribute::required("url", Type::String).describe("The registry, such as `oci://registry.example.com`."),
        Attribute::required("username", Type::String).describe("The user."),
        Attribute::required("password", Type::String).sensitive().describe("That user's password or token."),
    ];
    Attribute::nested("registries", Nesting::List, members, Presence::Optional)
        .describe("Logins for the OCI registries that charts come from. They are in no resource's state.")
}

pub(super) fn exec() -> Block {
    Block::new([
        Attribute::required("api_version", Type::String)
            .describe("The version of `ExecCredential` that it prints, such as `client.authentication.k8s.io/v1`."),
        Attribute::required("command", Type::String).describe("The program's path, or its name in `PATH`."),
        texts("args", "Its arguments."),
        Attribute::optional("env", Type::map(Type::String)).describe("Variables to add to its environment."),
    ])
    .describe("A program that prints credentials. It runs again when they expire or are refused.")
}

fn experiments() -> Block {
    Block::new([Attribute::optional("manifest_resource", Type::Bool)
        .deprecated()
        .describe("Has no effect: `kubernetes_manifest` is always available.")])
    .describe("Accepted so that older configurations work.")
}

fn text(name: &'static str, description: &'static str) -> Attribute {
    Attribute::optional(name, Type::String).describe(description)
}

fn texts(name: &'static str, description: &'static str) -> Attribute {
    Attribute::optional(name, Type::list(Type::String)).describe(description)
}
