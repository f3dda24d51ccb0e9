/** What coding agents' clients leave in a workspace. The core knows no client, so `src/clients` fills this in. */
export interface ClientFootprint {
  /** Real paths of their configuration, which our tools never change. */
  configFolders: string[];
  /** Names of their files and folders in a project, which our tools never change either. */
  configNames: string[];
  /** What tells them how to work in a project, as patterns like those of `.gitignore`. */
  projectSettings: string[];
  /** Files that hold their credentials, as patterns like those of the `secretFiles` setting. */
  secretFiles: string[];
  /** Where they keep worktrees, which a search of the folder around those leaves out. */
  worktreeGlobs: string[];
  /** Variables that tell one of their sessions from another, and so decide no command's result. */
  sessionVariables: RegExp;
}
