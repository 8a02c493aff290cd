//! `kubernetes_labels`.

use serde_json::json;

use super::table::{EntriesType, How, pick};
use super::write::of_map;
use crate::arguments::{tables, target};
use crate::catalog::{Field, common};
use crate::object::keyed_path::KeyedPath;

const PATH: &str = "metadata.labels";

pub const LABELS: EntriesType = EntriesType {
    name: "kubernetes_labels",
    description: "Manages some labels of an object that already exists, and leaves its other labels alone.",
    attribute: "labels",
    fields: || {
        let labels = Field { metadata_map: None, ..common::labels() }.required();
        let labels = labels.describe("The labels to set, which a destroy removes.");
        [target::fields(), vec![labels, tables::id(target::ID)]].concat()
    },
    read: |_, ours, live| json!({"labels": pick(&ours["labels"], &KeyedPath::at(PATH), live)}),
    write: How::Entries(|_, ours| of_map(&KeyedPath::at(PATH), &ours["labels"])),
    ..EntriesType::BASE
};
