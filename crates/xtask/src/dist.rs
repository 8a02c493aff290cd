//! `cargo xtask dist`: the files of a release, named as provider registries and mirrors expect.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use install::{HELM, PROGRAM, Provider};
use serde_json::json;
use testbed::tools::{self, Package};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::cargo;
use crate::result::Result;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// hashicorp/helm has Helm 3, and Helm 4 renders some charts differently. The release workflow names this version too.
const PINNED_HELM: Package = tools::HELM_3;

#[derive(clap::Args)]
pub struct Arguments {
    /// Package this binary, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// The platform that the binary is for, such as darwin_arm64 [default: this machine's]
    #[arg(long, requires = "binary")]
    platform: Option<String>,
    /// The Helm for that platform, which must be the pinned version [default: on linux_amd64, it is downloaded]
    #[arg(long, value_name = "PATH")]
    helm: Option<PathBuf>,
    /// Package nothing, and only index the archives that are in the output directory
    #[arg(long, conflicts_with = "binary")]
    index_only: bool,
    /// Sign the checksums with this GPG key, as the registries require
    #[arg(long, value_name = "KEY")]
    sign: Option<String>,
    /// Where to write. Other platforms' archives that are there join the checksums [default: target/dist]
    #[arg(long, value_name = "DIRECTORY")]
    output: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result {
    let platform = arguments.platform.unwrap_or_else(install::platform);
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric());
    if !platform.split_once('_').is_some_and(|(system, processor)| is_word(system) && is_word(processor)) {
        return Err(format!("a platform is written like linux_amd64, not {platform:?}").into());
    }
    // We run from target/<profile>/.
    let built = std::env::current_exe()?.ancestors().nth(2).ok_or("cannot find the target directory")?.to_owned();
    let output = arguments.output.unwrap_or_else(|| built.join("dist"));
    let mut contents = None;
    if !arguments.index_only {
        let helm = match arguments.helm {
            Some(helm) => helm,
            None if platform == "linux_amd64" => PINNED_HELM.program(),
            None => return Err(format!("give Helm for {platform} with --helm, as the release workflow does").into()),
        };
        let binary = arguments.binary.map_or_else(|| build(&built, &platform), Ok)?;
        let read = |path: &Path| fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()));
        contents = Some(compressed(&read(&binary)?, &read(&helm)?)?);
    }
    // Each provider has a directory, as a mirror needs. The two kubectl providers share a program.
    for provider in [Provider::Kubernetes, Provider::Helm, Provider::AlekcKubectl] {
        let output = if provider == Provider::Kubernetes { output.clone() } else { output.join(provider.name()) };
        let prefix = format!("{}_{VERSION}_", provider.program());
        if let Some(contents) = &mut contents {
            write(&output, &format!("{prefix}{platform}.zip"), &archive(provider, contents, &platform)?)?;
        }
        index(&output, &prefix, arguments.sign.as_deref())?;
    }
    Ok(())
}

fn write(directory: &Path, name: &str, contents: &[u8]) -> Result {
    let path = directory.join(name);
    let written = fs::create_dir_all(directory).and_then(|()| fs::write(&path, contents));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("{}", path.display());
    Ok(())
}

/// Lists the archives whose names start with `prefix`.
fn index(output: &Path, prefix: &str, key: Option<&str>) -> Result {
    let write = |name: &str, contents: &[u8]| write(output, name, contents);
    let manifest = json!({"version": 1, "metadata": {"protocol_versions": ["6.0"]}});
    write(&format!("{prefix}manifest.json"), format!("{manifest:#}\n").as_bytes())?;

    let mut names: Vec<_> =
        fs::read_dir(output)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    let (mut checksums, mut archives) = (String::new(), serde_json::Map::new());
    for name in &names {
        let Some(rest) = name.strip_prefix(prefix).filter(|rest| rest.ends_with(".zip") || *rest == "manifest.json")
        else {
            continue;
        };
        let digest = install::sha256(&fs::read(output.join(name))?);
        checksums += &format!("{digest}  {name}\n");
        if let Some(platform) = rest.strip_suffix(".zip") {
            archives.insert(platform.to_owned(), json!({"url": name, "hashes": [format!("zh:{digest}")]}));
        }
    }
    write(&format!("{prefix}SHA256SUMS"), checksums.as_bytes())?;
    let signature = output.join(format!("{prefix}SHA256SUMS.sig"));
    // An earlier one is of other checksums.
    _ = fs::remove_file(&signature);
    key.map_or(Ok(()), |key| sign(key, &signature))?;
    // With these two, the directory is what a network mirror serves for one provider.
    write("index.json", format!("{:#}\n", json!({"versions": {VERSION: {}}})).as_bytes())?;
    write(&format!("{VERSION}.json"), format!("{:#}\n", json!({"archives": archives})).as_bytes())
}

/// On Linux it is static, so that it starts on Alpine and with an old glibc.
fn build(built: &Path, platform: &str) -> Result<PathBuf> {
    let mut command = vec!["rustc", "--release", "--locked", "--package", "keelson", "--bin", PROGRAM];
    if platform.starts_with("linux_") {
        command.extend(["--", "-Ctarget-feature=+crt-static"]);
    }
    cargo::run(&command)?;
    Ok(built.join("release").join(format!("{PROGRAM}{}", suffix(platform))))
}

/// Detached and binary, which is the only form that the registries take.
fn sign(key: &str, signature: &Path) -> Result {
    let mut gpg = Command::new("gpg");
    gpg.args(["--batch", "--no-armor", "--detach-sign", "--local-user", key, "--output"]);
    let status = gpg.arg(signature).arg("--").arg(signature.with_extension("")).status();
    let status = status.map_err(|error| format!("cannot run gpg: {error}"))?;
    if !status.success() {
        return Err(format!("gpg ended with {status}").into());
    }
    println!("{}", signature.display());
    Ok(())
}

fn suffix(platform: &str) -> &'static str {
    if platform.starts_with("windows_") { ".exe" } else { "" }
}

type Compressed = ZipArchive<Cursor<Vec<u8>>>;

fn options(permissions: u32) -> SimpleFileOptions {
    SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).unix_permissions(permissions)
}

/// The two programs, so that they are compressed only once.
fn compressed(binary: &[u8], helm: &[u8]) -> Result<Compressed> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [(PROGRAM, binary), (HELM, helm)] {
        zip.start_file(name, options(0o755))?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish_into_readable()?)
}

/// It holds no time, so the same binary gives the same bytes.
fn archive(provider: Provider, programs: &mut Compressed, platform: &str) -> Result<Vec<u8>> {
    let (mut zip, suffix) = (ZipWriter::new(Cursor::new(Vec::new())), suffix(platform));
    zip.raw_copy_file_rename(programs.by_name(PROGRAM)?, format!("{}_v{VERSION}{suffix}", provider.program()))?;
    if provider.renders_charts() {
        zip.raw_copy_file_rename(programs.by_name(HELM)?, format!("{HELM}{suffix}"))?;
        zip.start_file("NOTICE", options(0o644))?;
        writeln!(zip, "{HELM} is Helm (https://helm.sh), copyright The Helm Authors, under the licence in LICENSE.")?;
    }
    zip.start_file("LICENSE", options(0o644))?;
    zip.write_all(&fs::read(cargo::workspace_root().join("LICENSE"))?)?;
    Ok(zip.finish()?.into_inner())
}
