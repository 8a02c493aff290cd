//! What `install` and `uninstall` do to the provider's entries in a lock file.

use std::path::Path;

use super::lock::{Entry, LockFile};
use super::record::Record;
use super::versions::Version;
use super::{ALL_ADDRESSES, Address, INCUMBENT_ADDRESSES, OWN_ADDRESS, Offer, Result, Say};

pub fn addresses_in_lock(lock: &LockFile) -> impl Iterator<Item = &'static str> {
    INCUMBENT_ADDRESSES.into_iter().filter(|address| lock.entry(address).is_some())
}

/// Those at the registry that the lock file has providers from, which tells the CLI. With none, both.
pub fn addresses_in_use(lock: &LockFile) -> Vec<&'static str> {
    let shares_host =
        |address: &&str| lock.entries.iter().any(|it| it.address.split('/').next() == address.split('/').next());
    let choices = [addresses_in_lock(lock).collect(), INCUMBENT_ADDRESSES.into_iter().filter(shares_host).collect()];
    choices.into_iter().find(|it: &Vec<_>| !it.is_empty()).unwrap_or(INCUMBENT_ADDRESSES.into())
}

/// Whether the entry is for some build of Keelson, perhaps a colleague's.
pub fn is_keelsons(entry: &Entry, record: &Record) -> bool {
    // Under a real version number, another checksum may be the incumbent's, which `providers lock` adds to our entry.
    let admits_incumbent = entry.hashes.iter().any(|hash| !record.hashes.contains(hash));
    let is_beyond_doubt = entry.address == OWN_ADDRESS || entry.version.as_ref().is_some_and(Version::is_made_up);
    is_beyond_doubt || record.knows(entry) && !admits_incumbent
}

/// Leaves no entry that `init` would hold against us, and notes in the record what was there.
pub fn make_way(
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
pub fn renew_hashes(path: &Path, record: &Record, hash: &str, say: Say<'_>) -> Result {
    let mut lock = LockFile::read(path)?;
    for earlier in record.hashes.iter().filter(|earlier| *earlier != hash) {
        lock.replace_hash(earlier, hash)?;
    }
    if lock.write()? {
        say(&format!("Replaced the earlier build's checksum in {}.", path.display()));
    }
    Ok(())
}

pub fn restore(mut lock: LockFile, record: &Record, say: Say<'_>) -> Result {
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
