//! Downloads a package, checks it and unpacks it into the user's cache.
//!
//! A package's directory appears by one rename, so if it exists it is complete.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufReader, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest;
use rattler_conda_types::{Channel, ChannelConfig};
use ureq::tls::{RootCerts, TlsConfig};

/// A conda-forge package for Linux on x86-64, and the programs that we take from it.
pub struct Package {
    pub(super) file: &'static str,
    pub(super) sha256: &'static str,
    pub(super) programs: &'static [&'static str],
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const DOWNLOAD_ATTEMPTS: usize = 3;

pub(super) fn ensure(package: &Package) -> Result<PathBuf> {
    let cache = cache_directory()?;
    let name = package.file.trim_end_matches(".conda").trim_end_matches(".tar.bz2");
    let directory = cache.join(name);
    if directory.exists() {
        return Ok(directory);
    }

    fs::create_dir_all(&cache)?;
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;
    if directory.exists() {
        return Ok(directory);
    }

    // A fixed name, so that the next run clears away what an interrupted one left.
    let staging = cache.join(format!("{name}.partial"));
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    fs::create_dir(&staging)?;
    let archive = staging.join(package.file);
    download_with_retries(package, &archive)?;
    unpack(package, &archive, &staging)?;
    fs::remove_file(&archive)?;
    fs::rename(&staging, &directory)?;
    Ok(directory)
}

fn cache_directory() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let directory = variable("KEELSON_TOOLS_DIR")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("keelson/tools")))
        .or_else(|| Some(env::home_dir()?.join(".cache/keelson/tools")))
        .ok_or("there is no home directory; set KEELSON_TOOLS_DIR")?;
    Ok(std::path::absolute(directory)?)
}

fn download_with_retries(package: &Package, archive: &Path) -> Result<()> {
    for _ in 1..DOWNLOAD_ATTEMPTS {
        match download(package, archive) {
            Ok(()) => return Ok(()),
            Err(error) => writeln!(io::stderr(), "Trying {} again: {error}", package.file)?,
        }
    }
    download(package, archive)
}

fn download(package: &Package, archive: &Path) -> Result<()> {
    let channel = Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(PathBuf::new()));
    let url = format!("{}/linux-64/{}", channel.base_url.as_str().trim_end_matches('/'), package.file);
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .build();
    let agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(30 * 60)))
        .build()
        .new_agent();

    let body = agent.get(&url).call().map_err(|error| format!("{url}: {error}"))?.into_body();
    let mut progress = Progress { file: package.file, total: body.content_length(), received: 0, shown: None };
    let mut reader = body.into_reader();
    let mut file = File::create(archive)?;
    let mut hasher = digest::Context::new(&digest::SHA256);
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = reader.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
        file.write_all(&buffer[..length])?;
        progress.advance(length)?;
    }

    let sha256: String = hasher.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    if sha256 != package.sha256 {
        return Err(format!("{url} has SHA-256 {sha256}, but {} is pinned", package.sha256).into());
    }
    Ok(())
}

fn unpack(package: &Package, archive: &Path, destination: &Path) -> Result<()> {
    let archive = BufReader::new(File::open(archive)?);
    if package.file.ends_with(".tar.bz2") {
        extract_programs(package, bzip2::bufread::MultiBzDecoder::new(archive), destination)?;
    } else {
        let payload = format!("pkg-{}.tar.zst", package.file.trim_end_matches(".conda"));
        let mut zip = zip::ZipArchive::new(archive)?;
        extract_programs(package, zstd::Decoder::new(zip.by_name(&payload)?)?, destination)?;
    }
    match package.programs.iter().find(|program| !destination.join(program).exists()) {
        Some(missing) => Err(format!("the package holds no {missing}").into()),
        None => Ok(()),
    }
}

fn extract_programs(package: &Package, tar: impl Read, destination: &Path) -> Result<()> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if entry.header().entry_type().is_file()
            && let Some(program) = package.programs.iter().find(|program| path.ends_with(program))
        {
            entry.unpack(destination.join(program))?;
        }
    }
    Ok(())
}

struct Progress {
    file: &'static str,
    total: Option<u64>,
    received: u64,
    shown: Option<u64>,
}

impl Progress {
    /// Writes to the stream itself, because the test harness would swallow `eprintln!`.
    fn advance(&mut self, bytes: usize) -> io::Result<()> {
        let mut stderr = io::stderr();
        self.received += bytes as u64;
        let finished = Some(self.received) == self.total;
        let (mebibytes_per_step, line_end) = match (stderr.is_terminal(), finished) {
            (true, false) => (1, '\r'),
            _ => (32, '\n'),
        };
        let received = self.received >> 20;
        let step = received / mebibytes_per_step;
        if self.shown.replace(step) == Some(step) && !finished {
            return Ok(());
        }
        let of_total = self.total.map(|total| format!(" of {}", total >> 20)).unwrap_or_default();
        write!(stderr, "Downloading {}: {received}{of_total} MiB{line_end}", self.file)
    }
}
