import { Box, Text, useStdout } from 'ink';
import { type ReactElement, useLayoutEffect } from 'react';
import type { Frame } from './screen.ts';
import { dim, HAS_COLOURS } from './style.ts';

export interface ViewProps {
  /** Each new list is written once, as it is, and then belongs to the terminal's scrollback. */
  feed: string[];
  frame: Frame | undefined;
}

export function View({ feed, frame }: ViewProps): ReactElement | undefined {
  const { write } = useStdout();
  // The feed is laid out already. `Static` would do that again, cell by cell, which takes seconds over a long answer.
  useLayoutEffect(() => {
    if (feed.length > 0) write(feed.join(''));
  }, [feed, write]);
  if (!frame) return undefined;
  return (
    <Box flexDirection="column">
      <Rows rows={frame.above ?? []} />
      <Box
        flexDirection="column"
        borderStyle="single"
        borderLeft={false}
        borderRight={false}
        borderColor={HAS_COLOURS ? (frame.colour ?? 'gray') : undefined}
      >
        <Rows rows={frame.panel} />
      </Box>
      <Rows rows={[dim(frame.hints)]} />
    </Box>
  );
}

function Rows({ rows }: { rows: string[] }): ReactElement[] {
  return rows.map((row, index) => (
    <Text key={index} wrap="truncate-end">
      {row || ' '}
    </Text>
  ));
}
