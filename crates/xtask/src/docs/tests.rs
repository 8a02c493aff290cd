use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use testbed::Stack;

use super::*;

static PAGES: LazyLock<Pages> =
    LazyLock::new(|| pages::all(&keelson::provider(), &OpenApi::fetch(&Cluster::shared())).unwrap());

#[test]
fn the_pages_in_the_repository_are_current() {
    check(&cargo::workspace_root().join("docs"), &PAGES).unwrap();
}

#[test]
fn a_missing_changed_or_left_over_page_is_stale() {
    let docs = testbed::temp_dir("docs");
    fs::create_dir(docs.path().join("actions")).unwrap();
    for name in ["same", "changed", "old"] {
        fs::write(docs.path().join(format!("actions/{name}.md")), "same").unwrap();
    }
    let pages = ["same", "changed", "new"].map(|name| (format!("actions/{name}.md"), name.to_owned()));
    assert_eq!(stale(docs.path(), &pages.into()), ["actions/changed.md", "actions/new.md", "actions/old.md"]);
}

#[test]
fn each_place_has_its_own_defaults_and_replacements() {
    for (page, expected) in [
        ("resources/pod_v1.md", "(../guides/shared-blocks.md#podspec) block | required | **always** | `spec` |"),
        ("resources/pod_v1.md", "- `spec.container.image`: Replaces: no."),
        ("resources/pod_v1.md", "- `spec.active_deadline_seconds`: Replaces: **depends**."),
        ("resources/deployment_v1.md", "#podtemplatespec) block | required | no | `template` |"),
        (
            "resources/deployment_v1.md",
            "| `revision_history_limit` | number | `10` | no | `revisionHistoryLimit` | The number",
        ),
        ("resources/job_v1.md", "- `spec.template`: Replaces: **always**."),
        (shared::PAGE, "template.spec.restart_policy`: Default: `\"Never\"`."),
        ("resources/namespace_v1.md", "- `metadata.namespace`: Not available."),
        ("resources/namespace_v1.md", "#objectmeta) block | required | by field |"),
        ("resources/namespace_v1.md", "id = \"NAME\""),
        ("resources/cron_job.md", "- `spec.timezone`: Not available."),
        ("resources/labels.md", "cannot be imported"),
        (shared::PAGE, "| `host_ipc` | bool | `false` | as parent | `hostIPC` |"),
    ] {
        assert!(PAGES[page].contains(expected), "{page} lacks {expected:?}:\n{}", PAGES[page]);
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (name, text) in PAGES.iter() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in
            targets.filter(|target| target.starts_with('#') || target.contains(".md") && !target.contains("://"))
        {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { name } else { file.trim_start_matches("../") };
            let is_there = match PAGES.get(file) {
                Some(page) if file != "index.md" && !anchor.is_empty() => {
                    page.contains(&format!("<a id=\"{anchor}\">"))
                }
                Some(_) => true,
                None => cargo::workspace_root().join("docs").join(file).is_file(),
            };
            assert!(is_there, "{name} links to {target}");
        }
    }
}

#[test]
fn a_description_is_one_sentence_of_markdown() {
    for (text, expected) in [
        ("Optional: The name (e.g. foo). Must be short.", "The name (e.g. foo)."),
        ("The path More info: https://example.com", "The path."),
        ("Matches * or `<a>*` in <b>:\n\n- one", "Matches \\* or `<a>*` in &lt;b>."),
        ("", ""),
    ] {
        assert_eq!(openapi::first_sentence(text), expected);
    }
}

#[test]
fn every_type_has_an_example() {
    let provider = keelson::provider();
    let mut lacking = Vec::new();
    for section in Section::ALL {
        for name in section.names(&provider) {
            let successor = pages::successor(&provider, section, name);
            let directory = format!("{}/{name}", section.directory());
            let names_it = |example: &String| example.contains(name);
            if examples::generated(section, name, successor.as_deref()).is_none()
                && !examples::real(&directory).unwrap().iter().any(names_it)
            {
                lacking.push(directory);
            }
        }
    }
    assert!(lacking.is_empty(), "add an example to each of these, in examples/: {lacking:#?}");
}

/// Each example is a module of one root. Query files count only in a root, so they are all copied there.
#[test]
fn every_example_is_valid() {
    let stack = Stack::new("");
    let mut directories = vec!["provider".to_owned()];
    for section in Section::ALL.map(Section::directory) {
        let entries = fs::read_dir(examples::directory(section)).unwrap().flatten();
        directories.extend(entries.map(|entry| format!("{section}/{}", entry.file_name().display())));
    }
    let mut root = String::from("provider \"kubernetes\" {}\n");
    for (number, directory) in directories.iter().enumerate() {
        for path in examples::files(directory) {
            let (name, text) = (path.file_name().unwrap().display().to_string(), fs::read_to_string(&path).unwrap());
            let is_query = name.ends_with(".tfquery.hcl");
            stack.file(&if is_query { format!("{number}-{name}") } else { format!("{directory}/{name}") }, text);
        }
        if stack.directory().join(directory).exists() {
            root += &format!("module \"example_{number}\" {{\n  source = \"./{directory}\"\n{}}}\n", inputs(directory));
        }
    }
    stack.write(root).run(&["get"]).succeeded();
    stack.run(&["validate", "-query"]).succeeded().assert_does_not_say("Warning:");
}

/// A value of any type, unknown to `validate`, for each variable of an example.
fn inputs(directory: &str) -> String {
    let text = examples::real(directory).unwrap().concat();
    let names = text.lines().filter_map(|line| line.strip_prefix("variable \"")?.split('"').next());
    names.map(|name| format!("  {name} = jsondecode(timestamp())\n")).collect()
}

/// The examples of resources, as modules of one root. The server judges an object only once its namespace exists.
#[test]
fn no_example_raises_an_alarm_in_a_dry_run() {
    // Each makes its own namespace, or has an object that another example has too.
    let apart =
        ["demo", "resources/kubernetes_namespace_v1", "resources/kubernetes_bundle", "resources/kubernetes_manifest"];
    let apart = apart.map(str::to_owned);
    let stack = Stack::new("");
    let entries = fs::read_dir(examples::directory("resources")).unwrap().flatten();
    let mut directories: Vec<_> = entries.map(|entry| format!("resources/{}", entry.file_name().display())).collect();
    // It would download its chart.
    directories.retain(|directory| directory != "resources/kubernetes_chart");
    directories.push("demo".into());
    let mut namespaces = BTreeSet::new();
    for directory in &directories {
        for path in examples::files(directory) {
            let text = fs::read_to_string(&path).unwrap();
            let named = text.lines().filter_map(|line| line.trim().strip_prefix("namespace ")?.split('"').nth(1));
            namespaces.extend(named.map(str::to_owned));
            stack.file(&format!("{directory}/{}", path.file_name().unwrap().display()), text);
        }
    }
    let plan = |directories: &[String]| {
        let module = |directory: &String| {
            let inputs = if directory == "demo" { String::new() } else { inputs(directory) };
            format!("module {:?} {{\n  source = \"./{directory}\"\n{inputs}}}\n", directory.replace('/', "_"))
        };
        stack.write(directories.iter().map(module).collect::<String>()).run(&["get"]).succeeded();
        let run = stack.env("KUBE_DRY_RUN", "error").run(&["plan"]).succeeded();
        let warnings = run.text.lines().filter(|line| line.starts_with("Warning:"));
        let warnings: Vec<_> = warnings.filter(|line| !line.contains("v1 Endpoints is deprecated")).collect();
        assert!(warnings.is_empty(), "{}", run.text);
    };
    plan(&apart[..1]);
    plan(&apart[1..3]);

    for name in namespaces.iter().filter(|name| stack.try_live(&format!("namespace/{name}")).is_none()) {
        stack.kubectl(&["create", "namespace", name]);
    }
    plan(&apart[3..]);
    directories.retain(|directory| !apart.contains(directory));
    plan(&directories);
}

#[test]
fn the_output_in_the_guides_is_what_the_cli_prints() {
    check_guides(&guides::stale(&outputs::generate().unwrap()).unwrap()).unwrap();
}

#[test]
fn a_block_is_filled_in_and_an_unknown_one_is_refused() {
    let outputs = [("plan", "new\n".to_owned())].into();
    let page = |content: &str| format!("Text\n<!-- output: plan -->\n```\n{content}```\n\n```\nkept\n```\n");
    assert_eq!(guides::filled(&page("old\nlines\n"), &outputs).unwrap(), page("new\n"));
    assert!(guides::filled(&page("").replace("plan", "other"), &outputs).is_err());
}

#[test]
fn every_link_in_a_written_page_leads_to_a_heading() {
    let anchor = |heading: &str| -> String {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        String::from_iter(kept).to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for path in guides::paths().into_iter().filter(|path| !path.ends_with("shared-blocks.md")) {
        let text = fs::read_to_string(&path).unwrap();
        for target in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, wanted) = target.split_once('#').unwrap_or((target, ""));
            let page = fs::read_to_string(if file.is_empty() { path.clone() } else { path.with_file_name(file) });
            let has_heading = |page: &str| {
                page.contains(&format!("id=\"{wanted}\""))
                    || page.lines().any(|it| it.starts_with('#') && anchor(it) == wanted)
            };
            if !page.is_ok_and(|page| wanted.is_empty() || has_heading(&page)) {
                broken.push(format!("{}: {target}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
