// Part of the package's public types, so it must not lead to Express, whose types a user does not have.

export interface AccessOptions {
  host: string;
  /** Lets its holder view and edit. Generated if one is needed and none is given. */
  token?: string;
  viewToken?: string;
  /** Where a reverse proxy shows the dashboard. */
  publicUrl?: URL;
}

export interface WizardOptions {
  /** The state folder. */
  state: string;
  /** In bytes, for each pipeline that is made in the page. */
  historyCache?: number;
  brokers?: string[];
  /** The Kafka that the demo has started for itself. */
  demoBrokers?: string[];
}

export interface DashboardOptions extends AccessOptions, WizardOptions {
  /** 0 is any free port. Left out, it is 3000 or the next that is free. */
  port?: number;
}

/** Without a login or a query, and with a slash at its end. */
export const pageUrlOf = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/*$/, '/');
