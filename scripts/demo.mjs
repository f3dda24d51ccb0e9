import { play, stepsOfPage } from './examples.mjs';

const GUIDES = ['docs/queue.md', 'docs/cutting-the-bill.md', 'docs/several-agents.md'];

/** Plays the examples of the guides, and prints what the product really answers. */
export async function showDemo() {
  console.log('This demo runs the real commands in a throwaway home folder and repository.');
  console.log('The history is made up, and scripts stand in for the agents.');
  for (const guide of GUIDES) {
    console.log(`\n===== ${guide} =====`);
    let section;
    for await (const { heading, line, output } of play(stepsOfPage(guide))) {
      if (heading !== section) console.log(`\n--- ${heading} ---\n`);
      section = heading;
      console.log(line);
      if (output) console.log(`${output.replace(/^(?=.)/gm, '  ')}\n`);
    }
  }
}
