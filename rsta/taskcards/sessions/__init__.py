"""Episodes for agents that plan for themselves: a chat model in a tool-calling loop, or any MCP client."""
