const PATHS = {
  inbox: "M3 13h5l1.5 3h5L16 13h5M5.5 5h13L21 13v6H3v-6z",
  agents:
    "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7zM2.5 20a6.5 6.5 0 0 1 13 0M16 4.3a3.5 3.5 0 0 1 0 6.4M18 14.3a6.5 6.5 0 0 1 3.5 5.7",
  permissions: "M4 4h16v16H4zM4 9.5h16M4 15h16M10 4v16",
  history: "M12 7.5V12l3 2M3.5 12a8.5 8.5 0 1 0 2.6-6.1L3.5 8.5M3.5 4v4.5H8",
  outcomes: "M5 20v-7M12 20V5M19 20V9",
  health: "M3 12h4l2.5-7 5 14 2.5-7h4",
  key: "M8 19.5a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM11 12.5 20 4M16.5 7.5l3 3",
  check: "m5 12.5 4.5 4.5L19 7.5",
  cross: "m6.5 6.5 11 11M17.5 6.5l-11 11",
  ask: "M9 9.2a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.2M12 18v.1",
  alert: "M12 6v8M12 18v.1",
  pause: "M9 6v12M15 6v12",
  never: "M12 20a8 8 0 1 0 0-16 8 8 0 0 0 0 16zM6.5 6.5l11 11",
  pen: "m4 20 1-4L16 5l3 3L8 19zM14 7l3 3",
  dot: "M12 13a1 1 0 1 0 0-2 1 1 0 0 0 0 2z",
  back: "m14 6-6 6 6 6",
  next: "m10 6 6 6-6 6",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export const Brand = () => (
  <span class="brand">
    <img src="icon.svg" alt="" width="28" height="28" />
    Grantbook
  </span>
);
