//! The programs that the testbed runs, each pinned to one conda-forge build.

mod cache;

use std::path::PathBuf;

pub use self::cache::Package;

pub const KUBERNETES: Package = Package {
    file: "kubernetes-server-1.34.3-h6950dcc_0.conda",
    sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    programs: &["kube-apiserver", "kube-controller-manager"],
};
pub const OLDEST_KUBERNETES: Package = Package {
    file: "kubernetes-server-1.25.3-h449c3f6_0.conda",
    sha256: "3b8410040ff355d871ce90bcbccc6fba8482d097411da99a73d7bfb7e13bf264",
    programs: &["kube-apiserver", "kube-controller-manager"],
};
pub const KUBECTL: Package = Package {
    file: "kubernetes-client-1.34.3-h6950dcc_0.conda",
    sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
    programs: &["kubectl"],
};
pub const ETCD: Package = Package {
    file: "etcd-3.4.16-ha8f183a_0.tar.bz2",
    sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    programs: &["etcd"],
};
pub const TERRAFORM: Package = Package {
    file: "terraform-1.15.5-h76a2195_0.conda",
    sha256: "d44ba975db5801a2e841c0aebfc1d6743c7010450ab38d196a259102e9cb7c1e",
    programs: &["terraform"],
};
pub const OLDEST_TERRAFORM: Package = Package {
    file: "terraform-1.5.7-ha8f183a_1.conda",
    sha256: "f2dca67f2920dc91d969f54c9f540fd7c45cefad40a6a5012897e7c03e9d8d03",
    programs: &["terraform"],
};
pub const OPENTOFU: Package = Package {
    file: "opentofu-1.11.5-ha770c72_0.conda",
    sha256: "e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b",
    programs: &["tofu"],
};
pub const HASHICORP: Package = Package {
    file: "terraform-provider-kubernetes-3.1.0-h520bb56_0.conda",
    sha256: "5e1b98053e45a7c97ac5dbde1236309f6c07d01ecdae23a714491f76f4269b93",
    programs: &["terraform-provider-kubernetes_v3.1.0"],
};
pub const HASHICORP_2_38: Package = Package {
    file: "terraform-provider-kubernetes-2.38.0-h520bb56_0.conda",
    sha256: "776e2e26c9757468fe57f5bee9b1c7a270ba340b68c24edadba2fb0793e1c8e1",
    programs: &["terraform-provider-kubernetes_v2.38.0"],
};
pub const HASHICORP_2_25: Package = Package {
    file: "terraform-provider-kubernetes-2.25.0-h520bb56_0.conda",
    sha256: "aa79784ea9dcc8f30393a0c0f23eafa1182cf7447a54c99f6197acd8598377ef",
    programs: &["terraform-provider-kubernetes_v2.25.0"],
};
pub const HELM: Package = Package {
    file: "kubernetes-helm-4.2.0-h519d9b9_0.conda",
    sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
    programs: &["helm"],
};
pub const HELM_3: Package = Package {
    file: "kubernetes-helm-3.19.0-h519d9b9_0.conda",
    sha256: "fe3c66055645592d83f85603ad03392cb1df5fa205786f6b3dd5e8548009a899",
    programs: &["helm"],
};
pub const KUSTOMIZE: Package = Package {
    file: "kustomize-5.8.1-ha8f183a_0.conda",
    sha256: "be2209a7226f840c39efa6a794706dbabcea5638fa4c31c658b513a95d3c8856",
    programs: &["kustomize"],
};
pub const HELM_PROVIDER: Package = Package {
    file: "terraform-provider-helm-3.1.2-h520bb56_0.conda",
    sha256: "281e3fe187549cb775ac5f739e835f836f8d95a785de1a55eb3e6a0ee69a9a0f",
    programs: &["terraform-provider-helm_v3.1.2"],
};

pub const HELM_PROVIDER_2: Package = Package {
    file: "terraform-provider-helm-2.17.0-h520bb56_0.conda",
    sha256: "e3a861526379c86193ea275e69b5beec6b29054f9edbe9723489b4f9f76da6ae",
    programs: &["terraform-provider-helm_v2.17.0"],
};
/// alekc/kubectl.
pub const KUBECTL_PROVIDER: Package = Package {
    file: "terraform-provider-kubectl-2.1.3-h520bb56_1.conda",
    sha256: "541f723f41cf68e10f48a94edc9bc058359f0828966cdf9017498d66f3b098c3",
    programs: &["terraform-provider-kubectl_v2.1.3"],
};

pub const ALL: &[Package] = &[
    ETCD,
    KUBERNETES,
    KUBECTL,
    TERRAFORM,
    OPENTOFU,
    HASHICORP,
    OLDEST_KUBERNETES,
    OLDEST_TERRAFORM,
    HASHICORP_2_38,
    HASHICORP_2_25,
    HELM,
    HELM_3,
    KUSTOMIZE,
    HELM_PROVIDER,
    HELM_PROVIDER_2,
    KUBECTL_PROVIDER,
];

impl Package {
    /// The directory that holds the package's programs and nothing else. Downloads them on first use.
    pub fn directory(&self) -> PathBuf {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            panic!(
                "The testbed runs only on Linux on x86-64, because its pinned tools are built for that. \
                 The provider itself has no such limit. Run the tests and the demo in a container or a virtual machine."
            );
        }
        cache::ensure(self).unwrap_or_else(|error| panic!("cannot fetch {}: {error}", self.file))
    }

    /// The package's first program, which for all but the Kubernetes servers is its only one.
    pub fn program(&self) -> PathBuf {
        self.directory().join(self.programs[0])
    }
}
