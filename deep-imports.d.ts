// Types for files that are imported from inside a package, which declares them only for its index, and for packages that have none.
declare module 'comlink/dist/esm/node-adapter.mjs' {
  export default function nodeEndpoint(port: import('node:worker_threads').MessagePort): import('comlink').Endpoint;
}

declare module 'undici/lib/dispatcher/env-http-proxy-agent.js' {
  export { EnvHttpProxyAgent as default } from 'undici';
}

declare module 'html-encoding-sniffer' {
  export default function sniff(
    bytes: Uint8Array,
    hints: { xml: boolean; transportLayerEncodingLabel?: string; defaultEncoding: string },
  ): string;
}
