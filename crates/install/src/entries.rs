//! What `install` and `uninstall` do to the provider's entries in a lock file.

use std::collections::BTreeSet;
use std::path::Path;

use super::address::{Address, OWN_ADDRESS};
use super::lock::{Entry, LockFile};
use super::output::{Result, Say};
use super::record::Record;
use super::versions::{Offer, Version};

/// Those at the registry that the lock file has providers from, which tells the CLI. With none, both.
fn addresses_in_use(lock: &LockFile, address: Address) -> Vec<String> {
    let those = |is_used: &dyn Fn(&str) -> bool| Vec::from_iter(address.in_full().into_iter().filter(|it| is_used(it)));
    let shares_host =
        |address: &str| lock.entries.iter().any(|it| it.address.split('/').next() == address.split('/').next());
    let choices = [those(&|address| lock.entry(address).is_some()), those(&shares_host)];
    choices.into_iter().find(|it| !it.is_empty()).unwrap_or(address.in_full())
}

/// Under a real version number, nothing else tells a colleague's checksum from the original provider's. So each of ours
/// has a twin that starts with this. It is the checksum of no package, and the CLIs keep it.
const TWIN: &str = "h1:Keelson+";

/// The earlier entries are in the record, which only the machine that switched the stack has.
pub const FROM_HISTORY: &str = "To get the earlier versions of the original providers, restore the lock file from version \
    control, as it was before the switch. Without those entries, init takes the newest versions that the stack allows.";

fn twin(hash: &str) -> String {
    format!("{TWIN}{}", hash.get(TWIN.len()..).unwrap_or_default())
}

/// Whether the original provider may have the same address and version.
fn is_shared(address: &str, version: Option<&Version>) -> bool {
    address != OWN_ADDRESS && !version.is_some_and(Version::is_made_up)
}

/// What an entry must list to admit the build with this checksum.
fn hashes_for(address: &str, version: Option<&Version>, hash: &str) -> BTreeSet<String> {
    is_shared(address, version).then(|| twin(hash)).into_iter().chain([hash.to_owned()]).collect()
}

/// Those of any build of Keelson, with their twins. `providers lock` adds the original's.
fn keelsons_hashes(entry: &Entry, record: &Record) -> BTreeSet<String> {
    let (address, version) = (&entry.address, entry.version.as_ref());
    let is_ours = |hash: &&String| {
        !is_shared(address, version) || record.hashes.contains(*hash) || entry.hashes.contains(&twin(hash))
    };
    entry.hashes.iter().filter(is_ours).flat_map(|hash| hashes_for(address, version, hash)).collect()
}

/// Whether the entry is for some build of Keelson, perhaps a colleague's.
pub fn is_keelsons(entry: &Entry, record: &Record) -> bool {
    !is_shared(&entry.address, entry.version.as_ref()) || !keelsons_hashes(entry, record).is_empty()
}

pub fn has_keelsons(lock: &LockFile, address: Address, record: &Record) -> bool {
    address.in_full().iter().filter_map(|address| lock.entry(address)).any(|entry| is_keelsons(entry, record))
}

/// Leaves no entry that `init` would hold against us, adds ours where it can, and notes in the record what was there.
pub fn switch(
    lock: &mut LockFile,
    address: Address,
    offer: &Offer,
    hash: &str,
    record: &mut Record,
) -> Result<Vec<String>> {
    let in_use = addresses_in_use(lock, address);
    let mut before = record.locks.remove(&lock.path).unwrap_or_else(|| lock.snapshot());
    let mut changes = Vec::new();
    for address in &address.in_full() {
        let Some(entry) = lock.entry(address).cloned() else { continue };
        let is_keelsons = is_keelsons(&entry, record);
        if !record.knows(&entry) && (!is_keelsons || !before.entries.contains_key(address)) {
            before.entries.insert(entry.address.clone(), lock.text_of(&entry).to_owned());
            if !lock.entries.iter().any(|entry| record.knows(entry)) {
                before.file = lock.snapshot().file;
            }
        }
        if !is_keelsons || entry.version != offer.selected {
            lock.set(address, None)?;
            let fate = if record.knows(&entry) { "" } else { "; uninstall puts it back" };
            changes.push(format!("Took the entry for {entry} out of {}{fate}.", lock.path.display()));
            continue;
        }
        let mut hashes = keelsons_hashes(&entry, record);
        if entry.hashes.iter().any(|hash| !hashes.contains(hash)) {
            changes.push(format!("Took another provider's checksums out of {entry} in {}.", lock.path.display()));
        }
        if hashes.iter().any(|hash| !entry.hashes.contains(hash)) {
            changes.push(format!("Marked the checksum of {entry} in {} as Keelson's.", lock.path.display()));
        }
        if !record.knows(&entry) {
            hashes.extend(hashes_for(address, entry.version.as_ref(), hash));
            changes.push(format!("Added this build's checksum to {entry} in {}.", lock.path.display()));
        }
        if hashes != entry.hashes.iter().cloned().collect() {
            lock.set_hashes(&entry, &hashes)?;
        }
    }
    record.locks.insert(lock.path.clone(), before);
    // A CLI that does not look in the mirror, as under -chdir, then fails where it would take the original provider.
    if let Some(version) = &offer.to_lock {
        for address in &in_use {
            if lock.add_entry(address, version, &hashes_for(address, Some(version), hash))? {
                changes.push(format!("Locked {address} to this build in {}.", lock.path.display()));
            }
        }
    }
    Ok(changes)
}

/// After an upgrade. The CLIs refuse a known version with a new checksum, even with `init -upgrade`.
pub fn renew_hashes(path: &Path, addresses: &[String], record: &Record, hash: &str, say: Say<'_>) -> Result {
    let mut lock = LockFile::read(path)?;
    for earlier in record.hashes.iter().filter(|earlier| *earlier != hash) {
        lock.replace_hash(addresses, earlier, hash)?;
        lock.replace_hash(addresses, &twin(earlier), &twin(hash))?;
    }
    if lock.write()? {
        say(&format!("Replaced the earlier build's checksum in {}.", path.display()));
    }
    Ok(())
}

pub fn restore(mut lock: LockFile, record: &Record, say: Say<'_>) -> Result {
    let Some(before) = record.locks.get(&lock.path) else { return Ok(()) };
    let path = lock.path.display().to_string();
    let (mut changes, mut lacks_earlier) = (Vec::new(), false);
    for address in &Vec::from_iter(Address::all().flat_map(Address::in_full)) {
        let saved = before.entries.get(address).map(String::as_str);
        match (lock.entry(address), saved) {
            (Some(entry), _) if !record.knows(entry) => continue,
            (None, None) => continue,
            (_, Some(_)) => changes.push(format!("Put the earlier entry for {address} back in {path}.")),
            (Some(entry), None) => {
                changes.push(format!("Took the entry for {entry} out of {path}."));
                lacks_earlier |= before.file.as_ref().is_some_and(|file| file.contains(address));
            }
        }
        lock.set(address, saved)?;
    }
    if !changes.is_empty() {
        lock.revert_if_same_entries(before.file.as_deref())?;
    }
    // Under an exact pin, `init -upgrade` would not get past it.
    let left = Address::all().filter(|address| *address != Address::Own).flat_map(Address::in_full);
    let left = left.filter_map(|address| lock.entry(&address));
    for entry in left.filter(|entry| is_keelsons(entry, record)) {
        changes.push(format!(
            "The entry for {entry} in {path} is another build of Keelson. Delete it to get the original provider."
        ));
        lacks_earlier = true;
    }
    changes.extend(lacks_earlier.then(|| FROM_HISTORY.to_owned()));
    lock.write()?;
    changes.iter().for_each(|change| say(change));
    Ok(())
}
