//! Provider functions. They fail with one text, not with diagnostics.

use super::Service;
use crate::{Diagnostic, FunctionError, Result, codec, panics, proto};

impl Service {
    pub(super) async fn call_function(&self, request: proto::CallFunctionRequest) -> proto::CallFunctionResponse {
        let outcome = panics::catch(async { self.evaluate(&request) }).await.unwrap_or_else(|diagnostic| {
            let text = match diagnostic.detail.as_str() {
                "" => diagnostic.summary,
                detail => format!("{}. {}", diagnostic.summary, detail.trim_end_matches('.')),
            };
            Err(FunctionError { text, argument: None })
        });
        match outcome {
            Ok(result) => proto::CallFunctionResponse { result: Some(result), error: None },
            Err(FunctionError { text, argument }) => {
                let error = proto::FunctionError { text, argument: argument.map(|index| index as i64) };
                proto::CallFunctionResponse { result: None, error: Some(error) }
            }
        }
    }

    /// The outer error is ours, the inner one the function's own.
    fn evaluate(&self, request: &proto::CallFunctionRequest) -> Result<Result<proto::DynamicValue, FunctionError>> {
        let function = self.functions.get(&request.name)?;
        let signature = function.signature();
        if request.arguments.len() != signature.parameters.len() {
            return Err(Diagnostic::error("The function was given the wrong number of arguments"));
        }
        let arguments =
            request.arguments.iter().zip(&signature.parameters).map(|(wire, (_, ty))| codec::decode(wire, ty));
        let arguments = arguments.collect::<Result<Vec<_>, _>>();
        let arguments = arguments.map_err(|mismatch| mismatch.diagnostic("An argument cannot be read"))?;
        match function.call(&arguments).map(|result| codec::encode(&result, &signature.returns)) {
            Ok((wire, None)) => Ok(Ok(wire)),
            Ok((_, Some(mismatch))) => {
                Err(mismatch.diagnostic("A bug in the provider made a result of the wrong type"))
            }
            Err(error) => Ok(Err(error)),
        }
    }
}
