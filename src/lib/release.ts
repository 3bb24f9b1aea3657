import metadata from '../../package.json' with { type: 'json' };

/** The version of this tool. Manifests and snapshots record it. */
export const RELEASE = metadata.version;
