//! `install` and `uninstall`: makes Terraform and OpenTofu find this binary with no change to their configuration.
//!
//! Both CLIs treat certain directories as mirrors, and ask no registry about a provider that they find in one. So we
//! put the binary there, under version numbers that satisfy the stack, and lock it in place of any other.

mod cli_config;
mod configuration;
mod files;
mod link;
mod lock;
mod mirror;
mod record;
mod versions;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use self::cli_config::CliConfig;
use self::configuration::Needs;
use self::lock::{Entry, LockFile};
use self::mirror::Mirror;
pub use self::mirror::{PROGRAM, platform, sha256};
use self::record::Record;
use self::versions::Version;

/// Its host is not one on the internet, so no registry can serve something else under this name.
pub const OWN_ADDRESS: &str = "keelson.local/keelson/kubernetes";
/// What `hashicorp/kubernetes` means to Terraform and to OpenTofu.
const INCUMBENT_ADDRESSES: [&str; 2] =
    ["registry.terraform.io/hashicorp/kubernetes", "registry.opentofu.org/hashicorp/kubernetes"];
const ALL_ADDRESSES: [&str; 3] = [INCUMBENT_ADDRESSES[0], INCUMBENT_ADDRESSES[1], OWN_ADDRESS];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An error is a whole message for the user.
type Result<T = ()> = std::result::Result<T, String>;
/// Prints a line as soon as it is true, so that a failure still shows what was done before it.
type Say<'a> = &'a dyn Fn(&str);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The stack in the current directory.
    Stack,
    User,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    Incumbent,
    Own,
}

impl Address {
    fn in_full(self) -> &'static [&'static str] {
        match self {
            Address::Incumbent => &INCUMBENT_ADDRESSES,
            Address::Own => &[OWN_ADDRESS],
        }
    }
}

/// The version numbers to install under.
struct Offer {
    versions: BTreeSet<Version>,
    /// What `init` will take in this stack, as far as its constraints can be read.
    selected: Option<Version>,
    /// No constraint is still to be seen, so the lock file can name that version now.
    is_settled: bool,
}

pub fn install(reach: Reach, address: Address, say: Say<'_>) -> Result {
    let needs = configuration::read(Path::new(""));
    if needs.is_none() && reach == Reach::Stack {
        return Err("this directory has no Terraform or OpenTofu configuration. \
                    Run install where you run init, or add --user to install for all your stacks."
            .into());
    }
    let uses_provider = needs.as_ref().is_some_and(|needs| needs.uses_provider);
    let mirror = Mirror::of(reach)?;
    let mut record = Record::read(&mirror.record_file())?.unwrap_or_default();
    let lock = needs.as_ref().map(|_| LockFile::read(&lock_path(reach)?)).transpose()?;
    let binary = env::current_exe().and_then(fs::read).map_err(|error| format!("cannot read this program: {error}"))?;
    let hash = mirror::package_hash(&binary);
    record.hashes.insert(hash.clone());

    let offer = match address {
        Address::Incumbent => stand_in_offer(reach, &needs.unwrap_or_default(), lock.as_ref(), &record, say),
        Address::Own => {
            let selected = Version::parse(VERSION);
            Offer { versions: selected.iter().cloned().collect(), selected, is_settled: false }
        }
    };
    for address in address.in_full() {
        offer.selected.iter().try_for_each(|version| mirror.check_is_free(address, version))?;
    }

    let cli_config = CliConfig::find();
    let placed = mirror.place(&binary, &mut record, say).and_then(|()| {
        address.in_full().iter().try_for_each(|address| {
            let mut surplus = &mirror.versions(address) - &offer.versions;
            // Other stacks may have locked any of the numbers that stand in for the incumbent's.
            surplus.retain(|_| reach == Reach::Stack || *address == OWN_ADDRESS);
            mirror.withdraw(address, &surplus, &cli_config.provider_directories(), &mut record)?;
            mirror.offer(address, &offer.versions, &mut record, say)?;
            let shared = cli_config.plugin_cache().zip(offer.selected.as_ref().filter(|version| version.is_made_up()));
            shared.map_or(Ok(()), |(cache, version)| mirror.copy_to_cache(&cache, address, version, &binary, say))
        })
    });
    let saved = record.write(&mirror.record_file());
    placed.and(saved)?;

    if let Some(mut lock) = lock {
        let in_use = addresses_in_use(&lock);
        let mut changes = make_way(&mut lock, address, &offer, &hash, &mut record)?;
        // A CLI that does not look in the mirror, as under -chdir, then fails where it would take the incumbent.
        if let Some(version) = offer.selected.as_ref().filter(|_| offer.is_settled) {
            for address in in_use.into_iter().filter(|_| uses_provider) {
                if lock.add_entry(address, version, &hash)? {
                    changes.push(format!("Locked {address} to this build in {}.", lock.path.display()));
                }
            }
        } else if reach == Reach::Stack && address == Address::Incumbent && addresses_in_lock(&lock).next().is_none() {
            changes.push(
                "Warning: until init has run in this directory, -chdir and `providers lock` take hashicorp/kubernetes \
                 itself, and a plugin cache gets a link to this directory. To prevent that, run `terraform get`, and then \
                 install again."
                    .into(),
            );
        }
        // First, so that an entry is never in neither file.
        record.write(&mirror.record_file())?;
        lock.write()?;
        changes.iter().for_each(|change| say(change));
    }
    for path in record.locks.keys() {
        if let Err(error) = renew_hashes(path, &record, &hash, say) {
            say(&format!("Warning: {error}"));
        }
    }
    say_what_is_next(reach, address, &offer, &mirror, &cli_config, say)
}

/// A stack's record names its lock file by a relative path, so that the stack can move.
fn lock_path(reach: Reach) -> Result<PathBuf> {
    let path = Path::new(".terraform.lock.hcl");
    if reach == Reach::Stack { Ok(path.to_owned()) } else { files::absolute(path) }
}

fn addresses_in_lock(lock: &LockFile) -> impl Iterator<Item = &'static str> {
    INCUMBENT_ADDRESSES.into_iter().filter(|address| lock.entry(address).is_some())
}

/// Those at the registry that the lock file has providers from, which tells the CLI. With none, both.
fn addresses_in_use(lock: &LockFile) -> Vec<&'static str> {
    let shares_host =
        |address: &&str| lock.entries.iter().any(|it| it.address.split('/').next() == address.split('/').next());
    let choices = [addresses_in_lock(lock).collect(), INCUMBENT_ADDRESSES.into_iter().filter(shares_host).collect()];
    choices.into_iter().find(|it: &Vec<_>| !it.is_empty()).unwrap_or(INCUMBENT_ADDRESSES.into())
}

fn stand_in_offer(reach: Reach, needs: &Needs, lock: Option<&LockFile>, record: &Record, say: Say<'_>) -> Offer {
    for problem in &needs.unreadable {
        say(&format!("Warning: {problem} Its version constraints were not checked."));
    }
    let constraints: Vec<_> = needs.requirements.iter().map(|requirement| &requirement.constraint).collect();
    let locked = (lock.iter().flat_map(|lock| &lock.entries))
        .filter(|entry| INCUMBENT_ADDRESSES.contains(&entry.address.as_str()) && is_keelsons(entry, record))
        .filter_map(|entry| entry.version.clone())
        .find(|version| constraints.iter().all(|constraint| constraint.allows(version)));
    let selected = locked.or_else(|| versions::best(&constraints));
    if selected.is_none() {
        say("Warning: no one version satisfies all of these, so init will fail, with any provider, until one changes:");
        for requirement in &needs.requirements {
            say(&format!("  \"{}\" in {}", requirement.constraint, requirement.file.display()));
        }
    }
    // Tools that copy a stack turn each link into a copy of the binary, so a stack gets no more than it may need.
    let is_settled = reach == Reach::Stack && needs.is_complete() && selected.is_some();
    let spread = if is_settled { versions::tops().collect() } else { versions::spread() };
    Offer { versions: spread.into_iter().chain(selected.clone()).collect(), selected, is_settled }
}

/// Whether the entry is for some build of Keelson, perhaps a colleague's.
fn is_keelsons(entry: &Entry, record: &Record) -> bool {
    // Under a real version number, another checksum may be the incumbent's, which `providers lock` adds to our entry.
    let admits_incumbent = entry.hashes.iter().any(|hash| !record.hashes.contains(hash));
    let is_beyond_doubt = entry.address == OWN_ADDRESS || entry.version.as_ref().is_some_and(Version::is_made_up);
    is_beyond_doubt || record.knows(entry) && !admits_incumbent
}

/// Leaves no entry that `init` would hold against us, and notes in the record what was there.
fn make_way(
    lock: &mut LockFile,
    address: Address,
    offer: &Offer,
    hash: &str,
    record: &mut Record,
) -> Result<Vec<String>> {
    let mut before = record.locks.remove(&lock.path).unwrap_or_else(|| lock.snapshot());
    let mut changes = Vec::new();
    for address in address.in_full() {
        let Some(entry) = lock.entry(address).cloned() else { continue };
        let is_keelsons = is_keelsons(&entry, record);
        if !record.knows(&entry) && (!is_keelsons || !before.entries.contains_key(*address)) {
            before.entries.insert(entry.address.clone(), lock.text_of(&entry).to_owned());
            if !lock.entries.iter().any(|entry| record.knows(entry)) {
                before.file = lock.snapshot().file;
            }
        }
        if !is_keelsons || entry.version != offer.selected {
            lock.set(address, None)?;
            let fate = if record.knows(&entry) { "" } else { "; uninstall puts it back" };
            changes.push(format!("Took the entry for {entry} out of {}{fate}.", lock.path.display()));
        } else if !record.knows(&entry) {
            lock.add_hash(&entry, hash)?;
            changes.push(format!("Added this build's checksum to {entry} in {}.", lock.path.display()));
        }
    }
    record.locks.insert(lock.path.clone(), before);
    Ok(changes)
}

/// After an upgrade. The CLIs refuse a known version with a new checksum, even with `init -upgrade`.
fn renew_hashes(path: &Path, record: &Record, hash: &str, say: Say<'_>) -> Result {
    let mut lock = LockFile::read(path)?;
    for earlier in record.hashes.iter().filter(|earlier| *earlier != hash) {
        lock.replace_hash(earlier, hash)?;
    }
    if lock.write()? {
        say(&format!("Replaced the earlier build's checksum in {}.", path.display()));
    }
    Ok(())
}

fn say_what_is_next(
    reach: Reach,
    address: Address,
    offer: &Offer,
    mirror: &Mirror,
    cli_config: &CliConfig,
    say: Say<'_>,
) -> Result {
    let place = if reach == Reach::Stack { "in this stack" } else { "in all your stacks" };
    say("");
    if address == Address::Own {
        say(&format!("Keelson {VERSION} is installed {place}. Name it in required_providers:\n"));
        say(&format!("  kubernetes = {{ source = \"{OWN_ADDRESS}\" }}\n"));
    } else {
        say(&format!("Keelson {VERSION} stands in for hashicorp/kubernetes {place}."));
        if let Some(version) = offer.selected.as_ref().filter(|_| reach == Reach::Stack) {
            say(&format!(
                "The CLI will call it hashicorp/kubernetes v{version}, or another number that a module asks for."
            ));
        }
    }
    if reach == Reach::User {
        say("In each other stack whose lock file already names this provider, run this command once too.");
    }
    let pinned = offer.selected.as_ref().filter(|version| address == Address::Incumbent && !version.is_made_up());
    if let (Some(version), Some(cache)) = (pinned, cli_config.plugin_cache()) {
        say(&format!(
            "\nWarning: this stack pins {version}, so init will put Keelson in that version's place in the plugin \
             cache {}, which other stacks share. Loosen the pin, or run init here without the cache.\n",
            cache.display()
        ));
    }
    cli_config.advice(&files::absolute(&mirror.plugins())?, address.in_full()).iter().for_each(|advice| say(advice));
    say("Next, run `terraform init` or `tofu init`.");
    Ok(())
}

pub fn uninstall(reach: Reach, say: Say<'_>) -> Result {
    let mirror = Mirror::of(reach)?;
    let Some(mut record) = Record::read(&mirror.record_file())? else {
        say(match reach {
            Reach::Stack => "Keelson is not installed in this directory. To undo `install --user`, add --user.",
            Reach::User => "Keelson is not installed for this user. To undo a stack's install, leave out --user.",
        });
        return Ok(());
    };
    record.locks.entry(lock_path(reach)?).or_default();
    // All are read before any is changed. A stack that is gone needs nothing back.
    let locks = record.locks.keys().filter(|path| reach == Reach::Stack || path.parent().is_some_and(Path::is_dir));
    let locks: Vec<_> = locks.map(|path| LockFile::read(path)).collect::<Result<_>>()?;

    let cli_config = CliConfig::find();
    let mut provider_directories = cli_config.provider_directories();
    for lock in locks {
        provider_directories.push(lock.path.with_file_name(".terraform/providers"));
        restore(lock, &record, say)?;
    }
    for address in ALL_ADDRESSES {
        let versions = mirror.versions(address);
        mirror.withdraw(address, &versions, &provider_directories, &mut record)?;
        if !versions.is_empty() {
            say(&format!("Removed Keelson's links from {}.", mirror.plugins().join(address).display()));
        }
    }
    mirror.remove(&mut record, say)?;

    say("");
    for file in cli_config.files_that_name(&files::absolute(&mirror.plugins())?) {
        say(&format!(
            "Take Keelson's filesystem_mirror, and the exclude that goes with it, out of {}.",
            file.display()
        ));
    }
    say(
        "Keelson is uninstalled. Next, run `terraform init` or `tofu init`, with -upgrade if a colleague has locked Keelson.",
    );
    Ok(())
}

fn restore(mut lock: LockFile, record: &Record, say: Say<'_>) -> Result {
    let Some(before) = record.locks.get(&lock.path) else { return Ok(()) };
    let path = lock.path.display().to_string();
    let mut changes = Vec::new();
    for address in ALL_ADDRESSES {
        let saved = before.entries.get(address).map(String::as_str);
        match (lock.entry(address), saved) {
            (Some(entry), _) if !record.knows(entry) => continue,
            (None, None) => continue,
            (_, Some(_)) => changes.push(format!("Put the earlier entry for {address} back in {path}.")),
            (Some(entry), None) => changes.push(format!("Took the entry for {entry} out of {path}.")),
        }
        lock.set(address, saved)?;
    }
    if !changes.is_empty() {
        lock.revert_if_same_entries(before.file.as_deref())?;
        lock.write()?;
    }
    changes.iter().for_each(|change| say(change));
    Ok(())
}
