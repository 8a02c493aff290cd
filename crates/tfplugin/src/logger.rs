//! Writes log records to stderr as the JSON lines that the CLI merges into its own log.

use std::io::Write;

use log::{LevelFilter, Log, Metadata, Record};

/// Only these crates are heard: a dependency might log a header or a body.
const OUR_CRATES: [&str; 3] = ["cluster", "keelson", "tfplugin"];

pub(crate) fn install() {
    let setting = |name| std::env::var(name).ok().filter(|setting| !setting.is_empty());
    let level = setting("TF_LOG_PROVIDER").or_else(|| setting("TF_LOG")).map_or(LevelFilter::Off, |name| level(&name));
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(level);
    }
}

/// As for the CLI, anything but the name of a level means trace.
fn level(name: &str) -> LevelFilter {
    name.parse().unwrap_or(LevelFilter::Trace)
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().split("::").next().is_some_and(|name| OUR_CRATES.contains(&name))
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let line = serde_json::json!({
                "@level": record.level().as_str().to_ascii_lowercase(),
                "@message": record.args().to_string(),
                "@module": record.target(),
                "@timestamp": format!("{:.6}", jiff::Timestamp::now()),
            });
            // One write keeps lines whole. If stderr is closed, there is nobody left to tell.
            _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
        }
    }

    fn flush(&self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_are_never_heard() {
        for (target, heard) in
            [("cluster::retry", true), ("keelson", true), ("hyper::proto", false), ("clusters", false)]
        {
            assert_eq!(Logger.enabled(&Metadata::builder().target(target).build()), heard, "{target}");
        }
    }

    #[test]
    fn levels_are_read_as_the_cli_reads_them() {
        assert_eq!(["DEBUG", "off", "JSON"].map(level), [LevelFilter::Debug, LevelFilter::Off, LevelFilter::Trace]);
    }
}
