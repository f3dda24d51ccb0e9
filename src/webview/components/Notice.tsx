import { post } from '../channel';
import type { AdviceButton } from '../contract';
import { Button } from './Button';
import { Icon } from './Icon';

interface NoticeProps {
  kind?: 'info' | 'warning' | 'error';
  text: string;
  buttons?: AdviceButton[];
}

export const Notice = ({ kind = 'info', text, buttons = [] }: NoticeProps) => (
  <div class={`notice ${kind}`} role={kind === 'error' ? 'alert' : 'status'}>
    <Icon name={kind} />
    <span class="grow">{text}</span>
    <AdviceButtons buttons={buttons} />
  </div>
);

export const AdviceButtons = ({ buttons }: { buttons: AdviceButton[] }) => (
  <>
    {buttons.map((button) => (
      <Button key={button.title} onClick={() => post({ type: 'pressButton', action: button.action })}>
        {button.title}
      </Button>
    ))}
  </>
);
