// The benchmark's peer on the official Go SDK. Usage: peer ROOT (stdio | json) TOOLS
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func cat(root *os.Root) mcp.ToolHandler {
	return func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var arguments struct{ Path string }
		if err := json.Unmarshal(request.Params.Arguments, &arguments); err != nil {
			return nil, err
		}
		text, err := root.ReadFile(arguments.Path)
		if err != nil {
			return nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil
	}
}

func main() {
	var tools []*mcp.Tool
	if err := json.Unmarshal(must(os.ReadFile(os.Args[3])), &tools); err != nil {
		log.Fatal(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "peer", Version: "1"}, nil)
	handler := cat(must(os.OpenRoot(os.Args[1])))
	for _, tool := range tools {
		server.AddTool(tool, handler)
	}
	if os.Args[2] == "stdio" {
		_ = server.Run(context.Background(), &mcp.StdioTransport{}) // it ends with its input
		return
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr())
	options := &mcp.StreamableHTTPOptions{JSONResponse: true}
	serve := func(*http.Request) *mcp.Server { return server }
	log.Fatal(http.Serve(listener, mcp.NewStreamableHTTPHandler(serve, options)))
}
