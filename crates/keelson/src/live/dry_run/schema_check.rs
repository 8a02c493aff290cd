//! Where a dry run gets no judgement, as in a namespace that is still to come, a built-in kind's schema finds the typos.

use cluster::Rejection;
use tfplugin::{Diagnostic, Result};

use super::Refusal;
use super::request::DryRun;
use crate::Json;
use crate::catalog::lifecycle;
use crate::live::{ObjectError, Session};
use crate::manifest::content;
use crate::object::Address;

impl<'a> Session<'a> {
    /// As [`Session::refusal`], for a manifest that nothing else has held against its schema.
    pub async fn refusal_of<'s, T, Write: Future<Output = Result<T, ObjectError>>>(
        &'s self,
        manifest: &Json,
        dry_run: DryRun,
        write: impl FnOnce(Session<'s>) -> Write,
    ) -> Option<Refusal> {
        let (rejection, failure) = self.attempt(&dry_run, write).await?;
        if rejection.is_no_judgement()
            && !lifecycle::is_custom(dry_run.address.group())
            && let Some(Some(schema_check)) =
                self.briefly(Box::pin(self.schema_check(&dry_run.address, manifest))).await
        {
            return self.severity(&dry_run, Rejection::UnknownField, Some(schema_check)).await;
        }
        self.severity(&dry_run, rejection, failure).await
    }

    async fn schema_check(&self, address: &Address, manifest: &Json) -> Option<ObjectError> {
        let Some(resource) = self.served(&address.api_version, &address.kind).await.ok()? else {
            return Some(self.not_served(address, None).await);
        };
        let schemas = self.schemas(&resource, None).await.ok()?;
        let mut problems = schemas.of(&resource)?.fit(&content::of(manifest)).1;
        problems.retain(|problem| !(self.field_validation.is_lenient() && problem.is_unknown_field()));
        let problems = problems.iter().map(ToString::to_string).reduce(|all, next| format!("{all} {next}"))?;
        Some(Diagnostic::error(format!("The cluster would refuse to write {address}")).detail(problems).into())
    }
}
