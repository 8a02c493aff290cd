//! Rows as Markdown: a table for each block, under a heading with its path.

use super::rows::{Replaces, Row};
use super::shared::{self, Shared};

pub struct Tables<'a> {
    /// `None` for a bare schema, whose tables have fewer columns.
    pub shared: Option<&'a Shared>,
    /// The way from this page to the shared blocks' page.
    pub shared_page: &'a str,
}

pub fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(['.', ' '], "-")
}

/// Sites differ in the anchors that they derive, so each heading brings its own.
pub fn heading(level: &str, text: &str) -> String {
    format!("<a id=\"{}\"></a>\n\n{level} {text}\n\n", anchor(text))
}

impl Tables<'_> {
    /// `prefix` is the dotted path of the rows' block with a final dot, or nothing at the top.
    pub fn write(&self, rows: &[Row], prefix: &str, outer: Replaces) -> String {
        let mut table = String::from(match self.shared {
            Some(_) => "| Field | Type | Default | Replaces | JSON name | Description |\n|---|---|---|---|---|---|\n",
            None => "| Field | Type | Use | Description |\n|---|---|---|---|\n",
        });
        let (mut differences, mut inner) = (Vec::new(), String::new());
        for row in rows {
            let (path, replaces) = (format!("{prefix}{}", row.name), row.replaces.within(outer));
            let ty = if let Some(block) = self.shared.and_then(|shared| shared.block_of(row)) {
                differences.extend(shared::differences(
                    &block.rows,
                    &row.children,
                    &format!("{}.", row.name),
                    replaces,
                ));
                format!("[{}]({}#{}) {}", block.title, self.shared_page, anchor(&block.title), row.ty)
            } else if row.children.is_empty() {
                row.ty.clone()
            } else {
                inner += &heading("###", &path);
                inner += &self.write(&row.children, &format!("{path}."), replaces);
                format!("[{}](#{})", row.ty, anchor(&path))
            };
            let description =
                format!("{} {}", row.description, row.notes).trim().replace('|', "\\|").replace('\n', " ");
            let is_mixed = replaces == Replaces::No && row.holds_replacing_field();
            let replaces = if is_mixed { "by field" } else { replaces.word() };
            let typed = self.shared.map(|_| format!(" {replaces} | {} |", row.json)).unwrap_or_default();
            table += &format!("| `{}` | {ty} | {} |{typed} {description} |\n", row.name, row.default);
        }
        if !differences.is_empty() {
            table += &format!("\nWhat differs here from the linked blocks:\n\n{}\n", differences.join("\n"));
        }
        format!("{table}\n{inner}")
    }
}
