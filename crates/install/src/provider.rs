//! The providers that Keelson stands in for, and which of them a running program is.

use std::fmt;
use std::path::Path;

use super::versions::Version;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Kubernetes,
    Helm,
    GavinbunneyKubectl,
    AlekcKubectl,
}

impl Provider {
    pub const ALL: [Provider; 4] =
        [Provider::Kubernetes, Provider::Helm, Provider::GavinbunneyKubectl, Provider::AlekcKubectl];

    pub fn namespace(self) -> &'static str {
        match self {
            Provider::Kubernetes | Provider::Helm => "hashicorp",
            Provider::GavinbunneyKubectl => "gavinbunney",
            Provider::AlekcKubectl => "alekc",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Provider::Kubernetes => "kubernetes",
            Provider::Helm => "helm",
            Provider::GavinbunneyKubectl | Provider::AlekcKubectl => "kubectl",
        }
    }

    /// The CLI runs the file whose name starts with this.
    pub fn program(self) -> String {
        format!("terraform-provider-{}", self.name())
    }

    pub fn renders_charts(self) -> bool {
        matches!(self, Provider::Kubernetes | Provider::Helm)
    }

    /// The major versions whose schemas we have, each with the last minor version that a module might pin.
    pub(super) fn series(self) -> &'static [(u64, u64)] {
        match self {
            Provider::Kubernetes => &[(2, 38), (3, 5)],
            Provider::Helm => &[(2, 17), (3, 3)],
            Provider::GavinbunneyKubectl => &[(1, 19)],
            Provider::AlekcKubectl => &[(2, 4)],
        }
    }

    /// The last patch number that a module might pin. Each costs a link for every minor version and registry, and
    /// Windows allows a file 1,023 hard links.
    pub(super) fn last_patch(self) -> u64 {
        match self {
            Provider::Kubernetes | Provider::Helm => 4,
            Provider::GavinbunneyKubectl | Provider::AlekcKubectl => 9,
        }
    }

    pub(super) fn has_schema_of(self, version: &Version) -> bool {
        self.series().iter().any(|(major, _)| *major == version.major())
    }

    pub(super) fn unsupported(self, version: &Version) -> String {
        let known: Vec<String> = self.series().iter().map(|(major, _)| format!("{major}.x")).collect();
        format!(
            "Keelson does not have the schema of {self} {}.x, only that of {}.",
            version.major(),
            known.join(" and ")
        )
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.namespace(), self.name())
    }
}

/// The provider that the CLI takes a running program for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Release {
    pub provider: Provider,
    /// The major and minor version. `None` stands for the newest.
    version: Option<[u64; 2]>,
}

impl Release {
    /// From `…/NAMESPACE/TYPE/VERSION/PLATFORM/terraform-provider-TYPE`, or else from a name such as
    /// `terraform-provider-helm_v2.17.0`. The protocol does not say.
    pub fn started_as(path: &Path) -> Result<Release, String> {
        let parts: Vec<&str> = path.iter().rev().map(|part| part.to_str().unwrap_or_default()).collect();
        let mut words = parts.first().unwrap_or(&"").trim_end_matches(".exe").split('_');
        let program = words.next().unwrap_or_default();
        let mut named = Provider::ALL.into_iter().filter(|provider| provider.program() == program);
        let Some(newest) = named.clone().next_back().filter(|provider| *provider != Provider::Kubernetes) else {
            return Ok(Release { provider: Provider::Kubernetes, version: None });
        };
        let in_path = parts.get(2).filter(|_| parts.get(3) == Some(&newest.name())).and_then(|it| Version::parse(it));
        let in_name = words.next().and_then(|word| Version::parse(word.strip_prefix('v')?));
        // Keelson's own version, as in the name of a release archive, says nothing of the other provider's.
        let version = in_path.or(in_name).filter(|version| version.to_string() != super::versions::VERSION);
        let by_namespace = named.clone().find(|provider| parts.get(4) == Some(&provider.namespace()));
        let by_version = named.find(|provider| version.as_ref().is_some_and(|it| provider.has_schema_of(it)));
        let provider = by_namespace.or(by_version).unwrap_or(newest);
        match version {
            Some(version) if !provider.has_schema_of(&version) => Err(provider.unsupported(&version)),
            _ => Ok(Release { provider, version: version.map(|version| [version.major(), version.minor()]) }),
        }
    }

    pub fn is_at_least(self, version: [u64; 2]) -> bool {
        let newest = self.provider.series().last().map(|(major, minor)| [*major, *minor]);
        self.version.or(newest) >= Some(version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spare_versions_cover_exact_pins_and_fit_in_hard_links() {
        use Provider::*;
        let spares = |provider: Provider| crate::versions::spread(provider.series(), provider.last_patch());
        for (provider, pin) in [
            (Kubernetes, "2.0.3"),
            (Helm, "2.0.3"),
            (GavinbunneyKubectl, "1.9.4"),
            (GavinbunneyKubectl, "1.11.3"),
            (AlekcKubectl, "2.0.4"),
            (AlekcKubectl, "2.1.3"),
        ] {
            assert!(spares(provider).contains(&Version::parse(pin).unwrap()), "{provider} {pin}");
            let sharing = Provider::ALL.into_iter().filter(|other| other.name() == provider.name());
            let links = sharing.map(|it| spares(it).len() * crate::address::Address::Of(it).in_full().len());
            assert!(links.sum::<usize>() < 1000, "{provider}");
        }
    }

    #[test]
    fn the_path_decides_and_then_the_name() {
        use Provider::*;
        for (path, provider, version) in [
            ("p/h/hashicorp/helm/2.99.0/linux_amd64/terraform-provider-helm", Helm, Some([2, 99])),
            ("p/h/hashicorp/helm/3.1.2/windows_amd64/terraform-provider-helm_v2.17.0.exe", Helm, Some([3, 1])),
            ("/dev/1.2/bin/terraform-provider-helm_v2.17.0_x5", Helm, Some([2, 17])),
            ("terraform-provider-helm", Helm, None),
            (concat!("terraform-provider-helm_v", env!("CARGO_PKG_VERSION")), Helm, None),
            (
                "p/h/gavinbunney/kubectl/1.19.0/linux_amd64/terraform-provider-kubectl",
                GavinbunneyKubectl,
                Some([1, 19]),
            ),
            ("terraform-provider-kubectl_v1.14.0", GavinbunneyKubectl, Some([1, 14])),
            ("terraform-provider-kubectl", AlekcKubectl, None),
            ("p/h/hashicorp/kubernetes/2.99.0/linux_amd64/terraform-provider-kubernetes", Kubernetes, None),
            ("", Kubernetes, None),
        ] {
            assert_eq!(Release::started_as(Path::new(path)), Ok(Release { provider, version }), "{path}");
        }
        let refusal = Release::started_as(Path::new("terraform-provider-helm_v4.0.0")).unwrap_err();
        assert!(refusal.contains("hashicorp/helm 4.x, only that of 2.x and 3.x"), "{refusal}");
    }
}
