module peer

go 1.25

require github.com/modelcontextprotocol/go-sdk v1.9.1
