//! `cargo xtask dist`: the files of a release, named as provider registries and mirrors expect.

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;

use keelson::install::{self, PROGRAM};
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{Result, cargo};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Arguments {
    /// Package this binary, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// The platform that the binary is for, such as darwin_arm64 [default: this machine's]
    #[arg(long, requires = "binary")]
    platform: Option<String>,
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
    let target = std::env::current_exe()?.ancestors().nth(2).ok_or("cannot find the target directory")?.to_owned();
    let binary = match arguments.binary {
        Some(binary) => binary,
        None => {
            cargo::run(&["build", "--release", "--locked", "--package", "keelson"])?;
            target.join("release").join(PROGRAM).with_extension(std::env::consts::EXE_EXTENSION)
        }
    };
    let binary = fs::read(&binary).map_err(|error| format!("cannot read {}: {error}", binary.display()))?;

    let output = arguments.output.unwrap_or_else(|| target.join("dist"));
    fs::create_dir_all(&output).map_err(|error| format!("cannot make {}: {error}", output.display()))?;
    let write = |name: &str, contents: &[u8]| -> Result {
        let path = output.join(name);
        fs::write(&path, contents).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!("{}", path.display());
        Ok(())
    };
    let prefix = format!("{PROGRAM}_{VERSION}_");
    write(&format!("{prefix}{platform}.zip"), &archive(&binary, &platform)?)?;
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
    // With these two, the directory is what a network mirror serves for one provider.
    write("index.json", format!("{:#}\n", json!({"versions": {VERSION: {}}})).as_bytes())?;
    write(&format!("{VERSION}.json"), format!("{:#}\n", json!({"archives": archives})).as_bytes())
}

/// It holds no time, so the same binary gives the same bytes.
fn archive(binary: &[u8], platform: &str) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
    let suffix = if platform.starts_with("windows_") { ".exe" } else { "" };
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(format!("{PROGRAM}_v{VERSION}{suffix}"), options.unix_permissions(0o755))?;
    zip.write_all(binary)?;
    zip.start_file("LICENSE", options.unix_permissions(0o644))?;
    zip.write_all(&fs::read(cargo::workspace_root().join("LICENSE"))?)?;
    Ok(zip.finish()?.into_inner())
}
