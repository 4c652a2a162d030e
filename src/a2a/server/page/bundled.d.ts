/** A script or style sheet, with all that it imports, as minified text. See `bundledText` in cli.vite.config.ts. */
declare module '*?bundled' {
  const text: string;
  export default text;
}
