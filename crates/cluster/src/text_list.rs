//! A page of a list whose items stay text, for a caller that keeps many objects and must bound its memory.

use serde::Deserialize;
use serde_json::Value;

use crate::{Client, Collection, Error, ListOptions, json};

pub struct TextPage {
    /// The name of each object, and its JSON as a read would give it.
    pub items: Vec<(String, Box<str>)>,
    pub continue_token: Option<String>,
}

#[derive(Deserialize)]
struct List {
    metadata: Value,
    items: Vec<Item>,
}

/// Only one item at a time is held as parsed JSON.
#[derive(Deserialize)]
#[serde(try_from = "serde_json::Map<String, Value>")]
struct Item {
    name: String,
    /// An object without `apiVersion` and `kind`, which the server gives only for custom kinds.
    text: String,
}

impl TryFrom<serde_json::Map<String, Value>> for Item {
    type Error = &'static str;

    fn try_from(mut object: serde_json::Map<String, Value>) -> Result<Item, Self::Error> {
        object.remove("apiVersion");
        object.remove("kind");
        let object = Value::Object(object);
        let name = object["metadata"]["name"].as_str().ok_or("an item has no name")?.to_owned();
        Ok(Item { name, text: object.to_string() })
    }
}

impl Client {
    /// Makes one attempt. A reply of more than `mebibytes` is cut off with [`Error::TooLarge`].
    pub async fn list_as_text(
        &self,
        collection: &Collection,
        options: &ListOptions,
        mebibytes: usize,
    ) -> Result<TextPage, Error> {
        let request = options.request(collection)?.reply_limit(mebibytes);
        let list = self.attempt(&request, json::parse::<List>).await.map_err(|failure| failure.error)?.body;
        let [api_version, kind] =
            [&collection.resource.api_version, &collection.resource.kind].map(|text| Value::from(text.as_str()));
        let opening = format!(r#"{{"apiVersion":{api_version},"kind":{kind},"#);
        let whole = |item: Item| (item.name, item.text.replacen('{', &opening, 1).into());
        let continue_token = list.metadata["continue"].as_str().filter(|token| !token.is_empty()).map(str::to_owned);
        Ok(TextPage { items: list.items.into_iter().map(whole).collect(), continue_token })
    }
}
