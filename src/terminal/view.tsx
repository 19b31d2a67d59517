import { Box, Static, Text } from 'ink';
import type { ReactElement } from 'react';
import type { Frame } from './screen.ts';
import { dim, HAS_COLOURS } from './style.ts';

export interface ViewProps {
  /** Each is drawn once, and then belongs to the terminal's scrollback. */
  feed: string[];
  frame: Frame | undefined;
}

export function View({ feed, frame }: ViewProps): ReactElement {
  return (
    <>
      <Static items={feed}>{(text, index) => <Text key={index}>{text || ' '}</Text>}</Static>
      {frame && (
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
      )}
    </>
  );
}

function Rows({ rows }: { rows: string[] }): ReactElement[] {
  return rows.map((row, index) => (
    <Text key={index} wrap="truncate-end">
      {row || ' '}
    </Text>
  ));
}
