// zod would generate code for each schema, which takes longer than our few uses of it save.
import { config } from 'zod';

config({ jitless: true });
