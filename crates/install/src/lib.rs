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
mod provider;
mod record;
mod versions;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::address::Address;
pub use self::address::OWN_ADDRESS;
use self::cli_config::CliConfig;
use self::configuration::Needs;
use self::lock::LockFile;
pub use self::mirror::{HELM, PROGRAM, Reach, helm_file_name, platform, sha256};
use self::mirror::{Mirror, Package};
use self::output::{Result, Say};
pub use self::provider::{Provider, Release};
use self::record::Record;
use self::versions::{Constraint, Offer, VERSION, Version};

#[derive(Clone, Copy)]
pub struct Options {
    pub reach: Reach,
    pub own_address: bool,
    pub guard: bool,
    pub helm: bool,
    pub kubectl: bool,
}

fn needs(provider: Provider) -> Needs {
    configuration::read(Path::new(""), provider)
}

fn read_lock(reach: Reach, needs: &Needs) -> Result<Option<LockFile>> {
    let path = lock_path(reach)?;
    (needs.has_files || path.exists()).then(|| LockFile::read(&path)).transpose()
}

/// The addresses to install under, and the providers that the stack uses and that are left as they are.
fn choose(options: Options, lock: Option<&LockFile>, record: &Record) -> Result<(Vec<Address>, Vec<Provider>)> {
    if options.own_address {
        return Ok((vec![Address::Own], Vec::new()));
    }
    let is_locked =
        |provider| Address::Of(provider).in_full().iter().any(|it| lock.is_some_and(|l| l.entry(it).is_some()));
    let used: Vec<Provider> =
        Provider::ALL.into_iter().filter(|it| needs(*it).uses_provider || is_locked(*it)).collect();
    let (mut chosen, mut others) = (vec![Address::Of(Provider::Kubernetes)], Vec::new());
    for provider in Provider::ALL.into_iter().filter(|provider| *provider != Provider::Kubernetes) {
        // Once installed here or by a colleague, a provider is installed with the others.
        let is_switched = options.reach == Reach::Stack
            && lock.is_some_and(|lock| entries::has_keelsons(lock, Address::Of(provider), record));
        let is_asked = if provider == Provider::Helm { options.helm } else { options.kubectl };
        let is_wanted = is_asked || is_switched || Mirror::of(options.reach, provider)?.has_package();
        let uses_namesake = !used.contains(&provider) && used.iter().any(|other| other.name() == provider.name());
        if is_wanted && !(uses_namesake && options.reach == Reach::Stack) {
            chosen.push(Address::Of(provider));
        } else if used.contains(&provider) {
            others.push(provider);
        }
    }
    Ok((chosen, others))
}

pub fn install(options: Options, say: Say<'_>) -> Result {
    let Options { reach, guard: with_guard, .. } = options;
    let (_turn, stack) = (take_turn(reach), needs(Provider::Kubernetes));
    if reach == Reach::Stack && !stack.has_files {
        return Err(if stack.is_terragrunt_unit { advice::TERRAGRUNT } else { advice::NO_CONFIGURATION }.into());
    }
    if with_guard && !stack.has_files && !stack.is_terragrunt_unit {
        return Err("--guard writes a file into a stack, and this directory holds none.".into());
    }
    let mirror = Mirror::of(reach, Provider::Kubernetes)?;
    let (record, lock) = (Record::read(&mirror.record_file())?.unwrap_or_default(), read_lock(reach, &stack)?);
    let (addresses, others) = choose(options, lock.as_ref(), &record)?;
    // Nothing changes unless all of them can be installed.
    for provider in addresses.iter().filter(|address| **address != Address::Own).map(|address| address.provider()) {
        let needs = needs(provider);
        let selected = stand_in_offer(reach, provider, &needs, lock.as_ref(), &record, &|_| {}).selected;
        if let Some(version) = selected.filter(|version| !provider.has_schema_of(version)) {
            let lines =
                needs.requirements.iter().map(|it| format!("\n  \"{}\" in {}", it.constraint, it.file.display()));
            return Err(format!(
                "{} Nothing was installed. This stack asks for:{}",
                provider.unsupported(&version),
                String::from_iter(lines)
            ));
        }
    }
    for address in &addresses {
        let (provider, needs) = (address.provider(), needs(address.provider()));
        if with_guard && (provider == Provider::Kubernetes || needs.uses_provider) {
            guard::write(provider, needs.local_name.as_deref(), say)?;
        }
        install_under(*address, reach, say)?;
    }
    advice::say_what_is_next(reach, &addresses, &others, &mirror, &CliConfig::find(), say)
}

fn install_under(address: Address, reach: Reach, say: Say<'_>) -> Result {
    let provider = address.provider();
    let (needs, mirror) = (needs(provider), Mirror::of(reach, provider)?);
    let (mut record, lock) = (Record::read(&mirror.record_file())?.unwrap_or_default(), read_lock(reach, &needs)?);
    let package = Package::running(provider)?;
    let hash = package.hash();
    record.hashes.insert(hash.clone());

    let offer = match address {
        Address::Of(_) => stand_in_offer(reach, provider, &needs, lock.as_ref(), &record, say),
        Address::Own => {
            let selected = Version::parse(VERSION);
            Offer { versions: selected.iter().cloned().collect(), selected, to_lock: None }
        }
    };
    mirror.relink_copies()?;
    for address in &address.in_full() {
        offer.selected.iter().try_for_each(|version| mirror.check_is_free(address, version))?;
    }

    let cli_config = CliConfig::find();
    let placed = mirror.place(&package, &mut record, say).and_then(|()| {
        address.in_full().iter().try_for_each(|address| {
            let mut surplus = &mirror.versions(address) - &offer.versions;
            // Other stacks may have locked any of the numbers that stand in for the original's.
            surplus.retain(|_| reach == Reach::Stack || address == OWN_ADDRESS);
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
        if let Err(error) = entries::renew_hashes(path, &Address::sharing_program(provider), &record, &hash, say) {
            say(&format!("Warning: {error}"));
        }
    }
    advice::say_what_is_done(reach, address, &needs, &offer, &cli_config, say);
    if provider == Provider::Helm && !package.has_helm() {
        say(advice::HELM_FROM_PATH);
    }
    Ok(())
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

fn stand_in_offer(
    reach: Reach,
    provider: Provider,
    needs: &Needs,
    lock: Option<&LockFile>,
    record: &Record,
    say: Say<'_>,
) -> Offer {
    for problem in &needs.unreadable {
        say(&format!("Warning: {problem} Its version constraints were not checked."));
    }
    let constraints: Vec<_> = needs.requirements.iter().map(|requirement| &requirement.constraint).collect();
    let is_allowed = |version: &Version| constraints.iter().all(|constraint| constraint.allows(version));
    let (ours, theirs): (Vec<_>, Vec<_>) = (lock.iter().flat_map(|lock| &lock.entries))
        .filter(|entry| Address::Of(provider).in_full().contains(&entry.address))
        .partition(|entry| entries::is_keelsons(entry, record));
    // In a Terragrunt unit, the files here may be only a part of what the CLI will read.
    let is_complete = needs.is_complete() && !(reach == Reach::User && needs.is_terragrunt_unit);
    // The original's entry tells what the modules that we cannot read accept.
    let inferred = theirs.iter().filter(|_| !is_complete).filter_map(|entry| entry.stand_in());
    let locked = ours.iter().filter_map(|entry| entry.version.clone()).chain(inferred).find(is_allowed);
    // Each major version of hashicorp/helm has its own syntax, so a stack stays with the one that it has locked.
    let major =
        ours.iter().chain(&theirs).find_map(|entry| entry.version.as_ref()).filter(|_| provider == Provider::Helm);
    let same_major = major.and_then(|version| Constraint::parse(&format!("~> {}.0", version.major())));
    let best = |constraints: &[&Constraint]| versions::best(provider.series(), constraints);
    let narrowed = Vec::from_iter(constraints.iter().copied().chain(&same_major));
    let selected = locked.clone().or_else(|| best(&narrowed)).or_else(|| best(&constraints));
    if selected.is_none() {
        say("Warning: no one version satisfies all of these, so init will fail, with any provider, until one changes:");
        for requirement in &needs.requirements {
            say(&format!("  \"{}\" in {}", requirement.constraint, requirement.file.display()));
        }
    }
    // Tools that copy a stack turn each link into a copy of the binary, so a stack gets no more than it may need.
    let needs_no_spares = reach == Reach::Stack && is_complete && selected.is_some();
    let spread = if needs_no_spares {
        versions::tops(provider.series()).collect()
    } else {
        versions::spread(provider.series(), provider.last_patch())
    };
    // State may need the provider after the configuration has ceased to.
    let is_used = needs.uses_provider || ours.len() + theirs.len() > 0;
    let to_lock = locked.or(selected.clone().filter(|_| is_complete)).filter(|_| is_used);
    Offer { versions: spread.into_iter().chain(selected.clone()).collect(), selected, to_lock }
}

/// Whether Keelson is installed for the user, if `reach` is the stack, or the reverse.
fn has_other_install(reach: Reach) -> bool {
    let other: Reach = if reach == Reach::Stack { Reach::User } else { Reach::Stack };
    Mirror::of(other, Provider::Kubernetes).is_ok_and(|mirror| mirror.record_file().exists())
}

pub fn uninstall(reach: Reach, say: Say<'_>) -> Result {
    let _turn = take_turn(reach);
    let mirror = Mirror::of(reach, Provider::Kubernetes)?;
    let Some(mut record) = Record::read(&mirror.record_file())? else {
        let lock = LockFile::read(&lock_path(reach)?)?;
        let is_switched = Address::all().any(|it| entries::has_keelsons(&lock, it, &Record::default()));
        if is_switched && !has_other_install(reach) {
            return Err(format!(
                "Keelson is not installed here, but the lock file has its entries. {}",
                entries::FROM_HISTORY
            ));
        }
        say(match reach {
            Reach::Stack => "Keelson is not installed in this directory. To undo `install --user`, add --user.",
            Reach::User => "Keelson is not installed for this user. To undo a stack's install, leave out --user.",
        });
        return Ok(());
    };
    record.locks.entry(lock_path(reach)?).or_default();
    let is_stack =
        |lock: &Path| lock.exists() || configuration::read(&lock.with_file_name(""), Provider::Kubernetes).has_files;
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
    for address in Address::all() {
        let mirror = Mirror::of(reach, address.provider())?;
        mirror.relink_copies()?;
        for address in &address.in_full() {
            let versions = mirror.versions(address);
            mirror.withdraw(address, &versions, &provider_directories, &mut record)?;
            in_stacks.iter().try_for_each(|providers| aside::put_back(&providers.join(address)))?;
            if !versions.is_empty() {
                say(&format!("Removed Keelson's links from {}.", mirror.plugins().join(address).display()));
            }
        }
    }
    for provider in Provider::ALL {
        let mirror = Mirror::of(reach, provider)?;
        if mirror.has_package() {
            mirror.remove(say)?;
        }
    }
    mirror.remove_record(&mut record)?;

    say("");
    guard::remind(say);
    for file in cli_config.files_that_name(&files::absolute(&mirror.plugins())?) {
        say(&format!(
            "Take Keelson's filesystem_mirror, and the exclude that goes with it, out of {}.",
            file.display()
        ));
    }
    let place = match reach {
        Reach::Stack => "for your user: run `install --user` here to use that, or `uninstall --user`",
        Reach::User => "in this stack: run `install` to use that, or `uninstall`",
    };
    if has_other_install(reach) {
        say(&format!("Warning: Keelson is also installed {place}."));
    }
    say("Keelson is uninstalled. Next, run `terraform init` or `tofu init`.");
    Ok(())
}
