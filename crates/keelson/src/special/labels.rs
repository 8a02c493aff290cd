//! `kubernetes_labels`.

use serde_json::json;

use super::entries::of_map;
use super::patcher::{How, Patcher, pick};
use super::place::Place;
use super::{tables, target};
use crate::catalog::{Field, common};

const PLACE: &str = "metadata.labels";

pub const LABELS: Patcher = Patcher {
    name: "kubernetes_labels",
    description: "Manages some labels of an object that already exists, and leaves its other labels alone.",
    attribute: "labels",
    fields: || {
        let labels = Field { tags: None, ..common::labels() }.required();
        let labels = labels.describe("The labels to set, which a destroy removes.");
        [target::fields(), vec![labels, tables::id(target::ID)]].concat()
    },
    read: |_, ours, live| json!({"labels": pick(&ours["labels"], &Place::at(PLACE), live)}),
    write: How::Entries(|_, ours| of_map(&Place::at(PLACE), &ours["labels"])),
    ..Patcher::BASE
};
