// The build puts this in place of `is-in-ci`. Ink draws nothing while CI is set, even on a real terminal.
export default false;
