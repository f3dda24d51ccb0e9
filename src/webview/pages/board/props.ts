import type { PageProps } from '../../mountPage';
import type { Board, BoardPage } from './contract';

export interface BoardProps {
  page: PageProps<BoardPage>;
  board: Board;
}
