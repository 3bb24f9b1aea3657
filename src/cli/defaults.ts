export const DEFAULT_INVENTORY = 'inventory.yaml';
