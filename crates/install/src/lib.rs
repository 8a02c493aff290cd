//! `install` and `uninstall`: makes Terraform and OpenTofu find this binary with no change to their configuration.
//!
//! Both CLIs treat certain directories as mirrors, and ask no registry about a provider that they find in one. So we
//! put the binary there, under version numbers that satisfy the stack, and lock it in place of any other.

mod address;
mod advice;
mod aside;
mod cli_config;
mod configuration;
mod entries;
mod files;
mod guard;
mod link;
mod lock;
mod mirror;
mod output;
mod record;
mod versions;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::address::{ALL_ADDRESSES, HASHICORP_ADDRESSES};
pub use self::address::{Address, OWN_ADDRESS};
use self::cli_config::CliConfig;
use self::configuration::Needs;
use self::lock::LockFile;
pub use self::mirror::{HELM, PROGRAM, Reach, helm_file_name, platform, sha256};
use self::mirror::{Mirror, Package};
use self::output::{Result, Say};
use self::record::Record;
use self::versions::{Offer, VERSION, Version};

pub fn install(reach: Reach, address: Address, with_guard: bool, say: Say<'_>) -> Result {
    let _turn = take_turn(reach);
    let mut needs = configuration::read(Path::new(""));
    if reach == Reach::Stack && !needs.has_files {
        return Err(if needs.is_terragrunt_unit { advice::TERRAGRUNT } else { advice::NO_CONFIGURATION }.into());
    }
    if with_guard && !needs.has_files && !needs.is_terragrunt_unit {
        return Err("--guard writes a file into a stack, and this directory holds none.".into());
    }
    let mirror = Mirror::of(reach)?;
    let mut record = Record::read(&mirror.record_file())?.unwrap_or_default();
    let lock_path = lock_path(reach)?;
    let lock = (needs.has_files || lock_path.exists()).then(|| LockFile::read(&lock_path)).transpose()?;
    if with_guard {
        guard::write(needs.other_name.as_deref(), say)?;
        needs = configuration::read(Path::new(""));
    }
    let package = Package::running()?;
    let hash = package.hash();
    record.hashes.insert(hash.clone());

    let offer = match address {
        Address::Hashicorp => stand_in_offer(reach, &needs, lock.as_ref(), &record, say),
        Address::Own => {
            let selected = Version::parse(VERSION);
            Offer { versions: selected.iter().cloned().collect(), selected, to_lock: None }
        }
    };
    mirror.relink_copies()?;
    for address in address.in_full() {
        offer.selected.iter().try_for_each(|version| mirror.check_is_free(address, version))?;
    }

    let cli_config = CliConfig::find();
    let placed = mirror.place(&package, &mut record, say).and_then(|()| {
        address.in_full().iter().try_for_each(|address| {
            let mut surplus = &mirror.versions(address) - &offer.versions;
            // Other stacks may have locked any of the numbers that stand in for hashicorp/kubernetes'.
            surplus.retain(|_| reach == Reach::Stack || *address == OWN_ADDRESS);
            mirror.withdraw(address, &surplus, &cli_config.provider_directories(), &mut record)?;
            mirror.offer(address, &offer.versions, &mut record, say)?;
            let shared = cli_config.plugin_cache().zip(offer.selected.as_ref().filter(|version| version.is_made_up()));
            shared.map_or(Ok(()), |(cache, version)| mirror.copy_to_cache(&cache, address, version, &package, say))
        })
    });
    let saved = record.write(&mirror.record_file());
    placed.and(saved)?;

    if let Some(mut lock) = lock {
        let changes = entries::switch(&mut lock, address, &offer, &hash, &mut record)?;
        let providers = lock.path.with_file_name("").join(configuration::data_directory()).join("providers");
        record.providers.insert(providers.clone());
        // Other stacks may use a directory that is reached by a link.
        let is_shared = providers.ancestors().take(2).any(Path::is_symlink);
        let linked = address.in_full().iter().try_for_each(|address| {
            if !is_shared {
                aside::put(&providers.join(address), say)?;
            }
            let Some(version) = lock.entry(address).and_then(|entry| entry.version.as_ref()) else { return Ok(()) };
            mirror.unlink(cli_config.plugin_cache().as_slice(), address, version)?;
            mirror.link_for_init(&providers, address, version, &mut record, say)
        });
        // First, so that an entry is never in neither file.
        record.write(&mirror.record_file())?;
        lock.write()?;
        changes.iter().for_each(|change| say(change));
        linked?;
    }
    for path in record.locks.keys() {
        if let Err(error) = entries::renew_hashes(path, &record, &hash, say) {
            say(&format!("Warning: {error}"));
        }
    }
    advice::say_what_is_next(reach, address, &needs, &offer, &mirror, &cli_config, say)
}

/// Waits until no other run holds the result. Terragrunt and Atlantis start many at once, which share the user's record.
/// Where a directory cannot be locked, as on Windows, we go on without.
fn take_turn(reach: Reach) -> Option<fs::File> {
    let home = fs::File::open(env::home_dir().filter(|_| reach == Reach::User)?).ok()?;
    home.lock().ok().map(|()| home)
}

/// A stack's record names its lock file by a relative path, so that the stack can move.
fn lock_path(reach: Reach) -> Result<PathBuf> {
    let path = Path::new(".terraform.lock.hcl");
    if reach == Reach::Stack { Ok(path.to_owned()) } else { files::absolute(path) }
}

fn stand_in_offer(reach: Reach, needs: &Needs, lock: Option<&LockFile>, record: &Record, say: Say<'_>) -> Offer {
    for problem in &needs.unreadable {
        say(&format!("Warning: {problem} Its version constraints were not checked."));
    }
    let constraints: Vec<_> = needs.requirements.iter().map(|requirement| &requirement.constraint).collect();
    let is_allowed = |version: &Version| constraints.iter().all(|constraint| constraint.allows(version));
    let (ours, theirs): (Vec<_>, Vec<_>) = (lock.iter().flat_map(|lock| &lock.entries))
        .filter(|entry| HASHICORP_ADDRESSES.contains(&entry.address.as_str()))
        .partition(|entry| entries::is_keelsons(entry, record));
    // In a Terragrunt unit, the files here may be only a part of what the CLI will read.
    let is_complete = needs.is_complete() && !(reach == Reach::User && needs.is_terragrunt_unit);
    // hashicorp/kubernetes' entry tells what the modules that we cannot read accept.
    let inferred = theirs.iter().filter(|_| !is_complete).filter_map(|entry| entry.stand_in());
    let locked = ours.iter().filter_map(|entry| entry.version.clone()).chain(inferred).find(is_allowed);
    let selected = locked.clone().or_else(|| versions::best(&constraints));
    if selected.is_none() {
        say("Warning: no one version satisfies all of these, so init will fail, with any provider, until one changes:");
        for requirement in &needs.requirements {
            say(&format!("  \"{}\" in {}", requirement.constraint, requirement.file.display()));
        }
    }
    // Tools that copy a stack turn each link into a copy of the binary, so a stack gets no more than it may need.
    let needs_no_spares = reach == Reach::Stack && is_complete && selected.is_some();
    let spread = if needs_no_spares { versions::tops().collect() } else { versions::spread() };
    // State may need the provider after the configuration has ceased to.
    let is_used = needs.uses_provider || ours.len() + theirs.len() > 0;
    let to_lock = locked.or(selected.clone().filter(|_| is_complete)).filter(|_| is_used);
    Offer { versions: spread.into_iter().chain(selected.clone()).collect(), selected, to_lock }
}

pub fn uninstall(reach: Reach, say: Say<'_>) -> Result {
    let _turn = take_turn(reach);
    let mirror = Mirror::of(reach)?;
    let Some(mut record) = Record::read(&mirror.record_file())? else {
        say(match reach {
            Reach::Stack => "Keelson is not installed in this directory. To undo `install --user`, add --user.",
            Reach::User => "Keelson is not installed for this user. To undo a stack's install, leave out --user.",
        });
        return Ok(());
    };
    record.locks.entry(lock_path(reach)?).or_default();
    let is_stack = |lock: &Path| lock.exists() || configuration::read(&lock.with_file_name("")).has_files;
    let (present, gone): (Vec<_>, Vec<_>) = record.locks.iter().partition(|(lock, _)| is_stack(lock));
    // All are read before any is changed.
    let locks: Vec<_> = present.iter().map(|(path, _)| LockFile::read(path)).collect::<Result<_>>()?;
    for (path, before) in gone.iter().filter(|(_, before)| !before.entries.is_empty()) {
        say(&format!("Warning: {} is gone. If its stack has moved, put this back in its lock file:", path.display()));
        before.entries.values().for_each(|entry| say(entry));
    }

    let cli_config = CliConfig::find();
    let usual = locks.iter().map(|lock| lock.path.with_file_name(".terraform/providers"));
    let in_stacks: Vec<_> = usual.chain(record.providers.clone()).collect();
    let provider_directories = [cli_config.provider_directories(), in_stacks.clone()].concat();
    locks.into_iter().try_for_each(|lock| entries::restore(lock, &record, say))?;
    mirror.relink_copies()?;
    for address in ALL_ADDRESSES {
        let versions = mirror.versions(address);
        mirror.withdraw(address, &versions, &provider_directories, &mut record)?;
        in_stacks.iter().try_for_each(|providers| aside::put_back(&providers.join(address)))?;
        if !versions.is_empty() {
            say(&format!("Removed Keelson's links from {}.", mirror.plugins().join(address).display()));
        }
    }
    mirror.remove(&mut record, say)?;

    say("");
    guard::remind(say);
    for file in cli_config.files_that_name(&files::absolute(&mirror.plugins())?) {
        say(&format!(
            "Take Keelson's filesystem_mirror, and the exclude that goes with it, out of {}.",
            file.display()
        ));
    }
    let (other, place) = match reach {
        Reach::Stack => (Reach::User, "for your user: run `install --user` here to use that, or `uninstall --user`"),
        Reach::User => (Reach::Stack, "in this stack: run `install` to use that, or `uninstall`"),
    };
    if Mirror::of(other).is_ok_and(|other| other.record_file().exists()) {
        say(&format!("Warning: Keelson is also installed {place}."));
    }
    say("Keelson is uninstalled. Next, run `terraform init` or `tofu init`.");
    Ok(())
}
