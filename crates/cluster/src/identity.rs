//! What tells one cluster from another.

use crate::client::Request;
use crate::{Client, Error};

impl Client {
    /// The uid of the Namespace `kube-system`, which lasts as long as the cluster. `None` if the server will not say.
    pub async fn kube_system_uid(&self) -> Result<Option<String>, Error> {
        match self.send(&Request::get("/api/v1/namespaces/kube-system").brief(true)).await {
            Ok(reply) => Ok(reply.body["metadata"]["uid"].as_str().map(str::to_owned)),
            Err(error) if error.is_transient() => Err(error),
            Err(Error::Api(_) | Error::NotServed { .. } | Error::Foreign { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
