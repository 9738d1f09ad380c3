// The backend of the sample. Each route lets a test see one thing that nginx or the wrapper does.
const http = require("node:http");
const greeting = require("greeting");

const held = [];

const routes = {
  "/api/hello": (_query, _size, response) => response.end(greeting(process.env.CUSTOMER ?? "stranger")),
  "/api/upload": (_query, size, response) => response.end(String(size)),
  "/api/large-header": (query, _size, response) => {
    response.setHeader("X-Large", "x".repeat(Number(query.get("bytes"))));
    response.end();
  },
  "/api/hold": (_query, _size, response) => {
    held.push(response);
    console.log("holding a request");
  },
  "/api/release": (_query, _size, response) => {
    held.splice(0).forEach((waiting) => waiting.end("released"));
    response.end();
  },
};

const server = http.createServer(async (request, response) => {
  let size = 0;
  for await (const chunk of request) size += chunk.length;
  const url = new URL(request.url, "http://localhost");
  const route = routes[url.pathname] ?? (() => response.end(`node got ${request.url}`));
  route(url.searchParams, size, response);
});

server.listen(Number(process.env.HTTP_PORT ?? 9090), process.env.HTTP_HOST, () => console.log("listening"));

process.on("SIGTERM", () => server.close(() => console.log("closed")));
