import { mountPage } from '../../mountPage';
import type { ConversationPage } from './contract';
import { NewMessage } from './NewMessage';
import './style.css';
import { ThreadView } from './ThreadView';

mountPage<ConversationPage>((page) =>
  page.model.kind === 'thread' ? (
    <ThreadView page={page} thread={page.model} />
  ) : (
    <NewMessage page={page} recipients={page.model.recipients} />
  ),
);
