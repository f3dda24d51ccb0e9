/** One of those in icons.css. It is decoration, so the words beside it must say the same. */
export const Icon = ({ name }: { name: string }) => <span class={`icon icon-${name}`} aria-hidden="true" />;
