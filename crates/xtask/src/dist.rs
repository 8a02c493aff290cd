//! `cargo xtask dist`: the files of a release, named as provider registries and mirrors expect.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use install::{HELM, PROGRAM};
use serde_json::json;
use testbed::tools::{self, Package};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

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
    fs::create_dir_all(&output).map_err(|error| format!("cannot make {}: {error}", output.display()))?;
    let write = |name: &str, contents: &[u8]| -> Result {
        let path = output.join(name);
        fs::write(&path, contents).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!("{}", path.display());
        Ok(())
    };
    let prefix = format!("{PROGRAM}_{VERSION}_");
    if !arguments.index_only {
        let helm = match arguments.helm {
            Some(helm) => helm,
            None if platform == "linux_amd64" => PINNED_HELM.program(),
            None => return Err(format!("give Helm for {platform} with --helm, as the release workflow does").into()),
        };
        let binary = arguments.binary.map_or_else(|| build(&built, &platform), Ok)?;
        let read = |path: &Path| fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()));
        write(&format!("{prefix}{platform}.zip"), &archive(&read(&binary)?, &read(&helm)?, &platform)?)?;
    }
    let manifest = json!({"version": 1, "metadata": {"protocol_versions": ["6.0"]}});
    write(&format!("{prefix}manifest.json"), format!("{manifest:#}\n").as_bytes())?;

    let mut names: Vec<_> =
        fs::read_dir(&output)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    let (mut checksums, mut archives) = (String::new(), serde_json::Map::new());
    for name in &names {
        let Some(rest) = name.strip_prefix(&prefix).filter(|rest| rest.ends_with(".zip") || *rest == "manifest.json")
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
    arguments.sign.map_or(Ok(()), |key| sign(&key, &signature))?;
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

/// It holds no time, so the same binary gives the same bytes.
fn archive(binary: &[u8], helm: &[u8], platform: &str) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(format!("{PROGRAM}_v{VERSION}{}", suffix(platform)), options.unix_permissions(0o755))?;
    zip.write_all(binary)?;
    zip.start_file(format!("{HELM}{}", suffix(platform)), options.unix_permissions(0o755))?;
    zip.write_all(helm)?;
    zip.start_file("NOTICE", options.unix_permissions(0o644))?;
    writeln!(zip, "{HELM} is Helm (https://helm.sh), copyright The Helm Authors, under the licence in LICENSE.")?;
    zip.start_file("LICENSE", options.unix_permissions(0o644))?;
    zip.write_all(&fs::read(cargo::workspace_root().join("LICENSE"))?)?;
    Ok(zip.finish()?.into_inner())
}
