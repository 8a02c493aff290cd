//! gRPC on one connection. On the wire a unary reply is a stream of one message, so every call takes the same path.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::time::Instant;

use bytes::{Buf, BufMut, Bytes};
use futures_util::stream::{self, BoxStream, StreamExt};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::server::{Grpc, ServerStreamingService};

use crate::service::{Refusal, Service};

const MAX_MESSAGE_SIZE: usize = 256 << 20;

pub(super) trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

pub(super) struct Router {
    pub service: Service,
    pub shutdown: CancellationToken,
}

impl Router {
    pub async fn serve(self: Arc<Self>, connection: Box<dyn Connection>) {
        let handler = service_fn(move |request| self.clone().route(request));
        let mut server = http2::Builder::new(TokioExecutor::new());
        // The user's -parallelism is the only limit on calls in flight.
        server.max_concurrent_streams(None);
        if let Err(error) = server.serve_connection(TokioIo::new(connection), handler).await {
            log::debug!("the connection to the CLI ended: {error}");
        }
    }

    async fn route(
        self: Arc<Self>,
        request: hyper::Request<Incoming>,
    ) -> Result<hyper::Response<tonic::body::Body>, Infallible> {
        let path = request.uri().path();
        if let Some(method) = path.strip_prefix("/tfplugin6.Provider/") {
            let rpc = Rpc { router: self, method: method.to_owned() };
            let mut grpc =
                Grpc::new(Verbatim).apply_max_message_size_config(Some(MAX_MESSAGE_SIZE), Some(MAX_MESSAGE_SIZE));
            return Ok(grpc.server_streaming(rpc, request).await);
        }
        // The CLI takes our exit as the answer to this, and does without go-plugin's stdio and broker services.
        if path == "/plugin.GRPCController/Shutdown" {
            self.shutdown.cancel();
        }
        Ok(Status::unimplemented("no such service").into_http())
    }
}

struct Rpc {
    router: Arc<Router>,
    method: String,
}

impl ServerStreamingService<Bytes> for Rpc {
    type Response = Vec<u8>;
    type ResponseStream = BoxStream<'static, Result<Vec<u8>, Status>>;
    type Future = Ready<Result<tonic::Response<Self::ResponseStream>, Status>>;

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let (router, method) = (self.router.clone(), std::mem::take(&mut self.method));
        let (sender, mut replies) = mpsc::channel(1);
        // Its own task, so that a write to the cluster is not dropped halfway if the CLI abandons the call.
        let answering = tokio::spawn(async move {
            let started = Instant::now();
            let outcome = router.service.answer(&method, request.into_inner(), &sender).await;
            log::trace!("{method} took {:.1?}", started.elapsed());
            outcome
        });
        let failure = stream::once(answering).filter_map(|outcome| {
            ready(match outcome {
                Ok(Ok(())) => None,
                Ok(Err(Refusal::UnknownMethod)) => Some(Err(Status::unimplemented("no such method"))),
                Ok(Err(Refusal::MalformedRequest)) => Some(Err(Status::invalid_argument("the request is malformed"))),
                Err(_) => Some(Err(Status::internal("the provider hit an internal error"))),
            })
        });
        let replies = stream::poll_fn(move |context| replies.poll_recv(context)).map(Ok);
        ready(Ok(tonic::Response::new(replies.chain(failure).boxed())))
    }
}

/// Passes messages through as bytes: the service knows which type each method takes.
struct Verbatim;

impl Codec for Verbatim {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Verbatim;
    type Decoder = Verbatim;

    fn encoder(&mut self) -> Verbatim {
        Verbatim
    }

    fn decoder(&mut self) -> Verbatim {
        Verbatim
    }
}

impl Encoder for Verbatim {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}
