import type { ComponentChildren } from 'preact';
import { Icon } from './Icon';

export const EmptyState = ({
  icon,
  title,
  children,
}: {
  icon: string;
  title: string;
  children?: ComponentChildren;
}) => (
  <div class="empty-state" role="status">
    <Icon name={icon} />
    <h2>{title}</h2>
    {children}
  </div>
);
