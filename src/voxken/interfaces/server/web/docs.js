import { authorization, takeTokenFromLink } from "./api.js";

// With a wrong token the page still opens, and "Try it out" shows the server's refusal.
await takeTokenFromLink().catch(console.warn);

window.SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#api",
  validatorUrl: null,
  requestInterceptor: (request) => ({
    ...request,
    headers: { ...authorization(), ...request.headers },
  }),
});
