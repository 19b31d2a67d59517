import { createServer } from 'node:http';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { refusalOf } from '../../src/services/addresses.ts';
import { listen } from '../support/loopback.ts';
import { callTools } from '../support/scenario.ts';

const fetchOf = (url) => ['WebFetch', { url }];

async function site() {
  const visits = [];
  const host = await listen(
    createServer((request, response) => {
      visits.push(request.url);
      const { pathname, searchParams } = new URL(request.url, 'http://site');
      if (pathname === '/go') return response.writeHead(302, { location: searchParams.get('to') }).end();
      if (pathname === '/huge') return response.end('x'.repeat(6 * 2 ** 20));
      if (pathname === '/search')
        return response.end(
          JSON.stringify({
            results: [{ title: searchParams.get('q'), url: 'https://a.example', content: 'About it.' }],
          }),
        );
      return response
        .setHeader('content-type', 'text/html')
        .end('<script>hidden()</script><h1>Title</h1><p>A <a href="https://a.example/">link</a></p>');
    }),
  );
  return { host, url: `http://${host}`, visits };
}

test.each([
  '127.0.0.1',
  '10.1.2.3',
  '172.16.0.1',
  '192.168.0.1',
  '169.254.1.1',
  '100.64.0.1',
  '0.0.0.0',
  '::1',
  '::ffff:10.0.0.1',
  '::10.0.0.1',
  'fd00::1',
  'fe80::1',
  '64:ff9b::a00:1',
  '2002:a00:1::',
])('a name with the address %s among its own is refused', (address) => {
  const url = new URL('https://a.example');
  expect([
    refusalOf(url, ['1.2.3.4', address], []),
    refusalOf(url, ['1.2.3.4'], []),
    refusalOf(url, [address], ['a.example']),
  ]).toEqual([expect.stringContaining('private'), undefined, undefined]);
});

test('a page comes as Markdown, after one question for its domain', async () => {
  const { host, url } = await site();
  const rules = [];
  const { results } = await callTools([[fetchOf(`${url}/go?to=/page`)], [fetchOf(`${url}/huge`)]], {
    allowPrivateHosts: [host],
    permissionMode: 'default',
    approve: ({ rule }) => rules.push(rule) && 'run',
  });
  expect([results, rules]).toEqual([
    [['# Title\n\nA [link](https://a.example/)'], [expect.stringContaining('5 MiB')]],
    ['WebFetch(domain:127.0.0.1)'],
  ]);
});

test('a private address is refused, directly or through a redirect, and so is a file', async () => {
  const [allowed, other] = [await site(), await site()];
  const urls = [
    other.url,
    other.url.replace('127.0.0.1', 'localhost'),
    `${allowed.url}/go?to=${other.url}`,
    'file:///a',
  ];
  const { results } = await callTools([urls.map(fetchOf)], { allowPrivateHosts: [allowed.host] });
  expect([results[0].map((result) => /private|Only http/.exec(result)?.[0]), other.visits]).toEqual([
    ['private', 'private', 'private', 'Only http'],
    [],
  ]);
});

test('WebSearch is offered only with a service', async () => {
  const { url } = await site();
  expect((await callTools([])).server.requests[0].tools).not.toContain('WebSearch');
  const { results } = await callTools([[['WebSearch', { query: 'a & b' }]]], {
    webSearch: { service: 'searxng', url },
  });
  expect(results[0][0]).toMatch(/a & b.*https:\/\/a\.example.*About it/s);
});

test('a page reads the same however it is packed and encoded, and its limit counts unpacked bytes', async () => {
  const TEXT = 'café €';
  const legacy = (head) => Buffer.from(`${head}caf\xe9 \x80`, 'latin1');
  const pages = [
    [gzipSync(TEXT), { 'content-encoding': 'gzip' }],
    [brotliCompressSync(TEXT), { 'content-encoding': 'br' }],
    [legacy('<meta charset="windows-1252">')],
    [legacy('<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=ISO-8859-1">')],
    [legacy('<meta charset="utf-8">'), { 'content-type': 'text/html; charset=latin1' }],
    [Buffer.from(`\ufeff${TEXT}`, 'utf16le'), { 'content-type': 'text/plain' }],
    [TEXT, { 'content-type': 'text/html; charset=unheard-of' }],
    // A gibibyte.
    [Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(2 ** 20)))), { 'content-encoding': 'gzip' }],
  ];
  const host = await listen(
    createServer(({ url }, response) => {
      const [body, headers] = pages[url.slice(1)];
      response.writeHead(200, { 'content-type': 'text/html', ...headers }).end(body);
    }),
  );
  const calls = pages.map((_, index) => fetchOf(`http://${host}/${index}`));
  expect((await callTools([calls], { allowPrivateHosts: [host] })).results).toEqual([
    [...Array(7).fill(TEXT), expect.stringContaining('5 MiB')],
  ]);
});
