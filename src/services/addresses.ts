import ipaddr from 'ipaddr.js';

/** Anything but a public address: loopback, private and link-local ranges, and IPv6 forms that wrap IPv4. */
function isPrivateAddress(address: string): boolean {
  return (
    !ipaddr.isValid(address) ||
    ipaddr.process(address).range() !== 'unicast' ||
    /^::[\da-f.:]*$/i.test(ipaddr.process(address).toString())
  );
}

/** Why a URL may not be fetched, given the addresses that its host has; undefined when it may. */
export function refusalOf(url: URL, addresses: string[], allowedHosts: string[]): string | undefined {
  if (url.protocol !== 'http:' && url.protocol !== 'https:') return 'Only http and https addresses can be fetched.';
  if (url.username || url.password) return 'An address with a user name or password cannot be fetched.';
  if (allowedHosts.includes(url.host) || allowedHosts.includes(url.hostname)) return undefined;
  if (!addresses.some(isPrivateAddress)) return undefined;
  return `${url.host} is a private address, and is refused. The user can allow it with the allowPrivateHosts setting.`;
}
