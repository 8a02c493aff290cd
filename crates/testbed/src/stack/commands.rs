//! The CLI's commands. Start-up dominates their cost, so each helper makes as few calls as it can.

use tempfile::NamedTempFile;

use super::{Cli, Plan, Provider, Stack, contract, types};
use crate::{Run, Running, unique_name};

/// What `plan -detailed-exitcode` ends with when it has found changes.
const CHANGES_PRESENT: i32 = 2;

impl Stack {
    /// Unless the test sets `KUBE_DRY_RUN`, it is `error` here: an apply that works must raise no alarm, and Terraform
    /// shows no warning from the second plan of a replacement.
    #[track_caller]
    pub fn apply(&self) -> Run {
        self.spawn_with(&["apply", "-auto-approve"], &[("KUBE_DRY_RUN", "error")]).wait().succeeded()
    }

    #[track_caller]
    pub fn apply_fails(&self) -> Run {
        self.run(&["apply", "-auto-approve"]).failed()
    }

    /// An apply that Terraform stops because its own plan would delete data that the first plan could not name.
    #[track_caller]
    pub fn apply_is_stopped(&self) -> Run {
        let run = self.stopped(&["apply", "-auto-approve"]);
        run.assert_says("Then plan again");
        run
    }

    /// A saved plan that Terraform refuses because planning it again gives another result.
    #[track_caller]
    pub fn apply_plan_is_stopped(&self, plan: &Plan) -> Run {
        self.stopped(&["apply", &plan.file.to_string_lossy()])
    }

    #[track_caller]
    fn stopped(&self, arguments: &[&str]) -> Run {
        let mut running = self.spawn(arguments);
        running.find_violation = |_| None;
        let run = running.wait().failed();
        run.assert_says("Provider produced inconsistent final plan");
        run
    }

    #[track_caller]
    pub fn apply_plan(&self, plan: &Plan) -> Run {
        let run = self.run(&["apply", &plan.file.to_string_lossy()]).succeeded();
        let is_about_dry_runs = self.settings().environment.contains_key("KUBE_DRY_RUN");
        assert!(is_about_dry_runs || !contract::has_alarm(&plan.text), "{}:\n{}", contract::FALSE_ALARM, plan.text);
        run
    }

    #[track_caller]
    pub fn apply_plan_fails(&self, plan: &Plan) -> Run {
        self.run(&["apply", &plan.file.to_string_lossy()]).failed()
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.run(&["destroy", "-auto-approve"]).succeeded()
    }

    #[track_caller]
    pub fn destroy_fails(&self) -> Run {
        self.run(&["destroy", "-auto-approve"]).failed()
    }

    #[track_caller]
    pub fn import(&self, address: &str, id: &str) -> Run {
        self.run(&["import", address, id]).succeeded()
    }

    /// Costs two calls, where [`Self::assert_plan_is_empty`] costs one.
    #[track_caller]
    pub fn plan(&self) -> Plan {
        self.plan_with(&[])
    }

    #[track_caller]
    pub fn plan_with(&self, flags: &[&str]) -> Plan {
        let file = self.root.path().join(unique_name("plan"));
        let path = file.to_string_lossy();
        let planned = self.run_plan(&[&["-out", &path], flags].concat());
        let shown = self.run(&["show", "-json", &path]).succeeded();
        let json = serde_json::from_str(&shown.stdout).expect("`show -json` prints JSON");
        Plan { json, is_empty: planned.success, text: planned.text, file }
    }

    #[track_caller]
    pub fn plan_fails(&self) -> Run {
        self.run(&["plan"]).failed()
    }

    #[track_caller]
    pub fn assert_plan_is_empty(&self) -> Run {
        let run = self.run_plan(&[]);
        assert!(run.success, "the plan is not empty:\n{}", run.text);
        run
    }

    /// Runs the CLI to its end, and leaves it to the caller to judge whether it should have succeeded.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.spawn(arguments).wait()
    }

    #[track_caller]
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        self.spawn_with(arguments, &[])
    }

    #[track_caller]
    fn spawn_with(&self, arguments: &[&str], more_defaults: &[(&str, &str)]) -> Running {
        let cli = self.settings().cli;
        let mut command = self.command(cli.program());
        let log = NamedTempFile::new_in(&self.root).expect("cannot create a log file");
        command.args(arguments).env("TF_LOG_PATH", log.path());

        let mut settings = self.settings();
        let defaults =
            [("TF_CLI_ARGS", "-no-color"), ("TF_INPUT", "0"), ("TF_IN_AUTOMATION", "1"), ("TF_LOG_CORE", "warn")];
        command.envs(
            defaults.iter().chain(more_defaults).copied().filter(|(name, _)| !settings.environment.contains_key(*name)),
        );
        // Trades memory for CPU, which is what tests run short of.
        command.env("GOGC", "400");
        // An installed provider keeps TLS and the whole schema under test, with each CLI.
        if settings.environment.contains_key("TF_CLI_CONFIG_FILE") {
            // Making a certificate for each start of the provider is a sixth of a run.
            if cli == Cli::Terraform {
                command.env("TF_DISABLE_PLUGIN_TLS", "1");
            }
            if arguments.first() != Some(&"providers") {
                types::collect(&self.directory(), &mut settings.types);
                command.env("KEELSON_TEST_TYPES", Vec::from_iter(settings.types.clone()).join(","));
            }
        }

        let mut running = Running::start(&mut command, settings.timeout);
        running.log = Some(log);
        if settings.provider == Provider::Keelson && settings.others.values().all(|(_, is_keelson)| *is_keelson) {
            running.find_violation = match settings.environment.contains_key("KUBE_DRY_RUN") {
                true => contract::find_violation,
                false => contract::find_violation_or_false_alarm,
            };
        }
        running
    }

    /// Panics on an error. The run counts as a success only if the plan is empty.
    #[track_caller]
    fn run_plan(&self, flags: &[&str]) -> Run {
        let run = self.run(&[&["plan", "-detailed-exitcode"], flags].concat());
        if run.code == Some(CHANGES_PRESENT) { run } else { run.succeeded() }
    }
}
