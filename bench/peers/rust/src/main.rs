//! The benchmark's peer on the official Rust SDK. Usage: peer ROOT (stdio | json) TOOLS

use std::{error::Error, fs, path::PathBuf, sync::Arc};

use axum::serve::ListenerExt;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

struct Peer {
    root: PathBuf,
    tools: Vec<Tool>,
}

impl Peer {
    // Synchronous reads are the faster kind for files in the page cache.
    fn cat(&self, request: &CallToolRequestParams) -> Option<String> {
        let path = request.arguments.as_ref()?.get("path")?.as_str()?;
        let real = self.root.join(path).canonicalize().ok()?;
        fs::read_to_string(Some(real).filter(|real| real.starts_with(&self.root))?).ok()
    }
}

impl ServerHandler for Peer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let text = self.cat(&request).ok_or_else(|| ErrorData::invalid_params("no file", None))?;
        Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let tools = serde_json::from_slice(&fs::read(&args[3])?)?;
    let peer = Arc::new(Peer { root: PathBuf::from(&args[1]), tools });
    if args[2] == "stdio" {
        peer.serve(stdio()).await?.waiting().await?;
        return Ok(());
    }
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(peer.clone()), sessions, config);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await?)
}
