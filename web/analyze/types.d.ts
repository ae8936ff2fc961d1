export type Row = Record<string, any>;
export type Track = { name: string; file: string; column_ns: number; uses: number[][] };
export type Column = [key: string, heading: string];
