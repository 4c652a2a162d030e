import { Activity as ActivityIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ActivityDay } from '../../../contract/triage.ts';
import { useApiKeepingPrevious } from '../../core/api.ts';
import { formatDate, formatDuration } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { BareSelect } from '../../ui/form.tsx';
import { Muted, ScreenReaderOnly } from '../../ui/layout.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { Empty } from '../../ui/status.tsx';
import styles from './activity.module.css';

const SPANS = { '7d': 'Last 7 days', '30d': 'Last 30 days', '90d': 'Last 90 days' };

interface Series {
  name: string;
  className: string | undefined;
  of: (day: ActivityDay) => number;
}

interface ChartProps {
  title: string;
  days: ActivityDay[];
  series: Series[];
  format: (value: number) => string;
}

function Chart({ title, days, series, format }: ChartProps): ReactNode {
  const ui = useUi();
  const top = Math.max(1, ...days.flatMap((day) => series.map(({ of }) => of(day))));
  const wordsFor = (day: ActivityDay): string =>
    `${formatDate(day.day)}: ${series.map(({ name, of }) => `${name.toLowerCase()} ${format(of(day))}`).join(', ')}`;
  const legend = (
    <div className={styles.legend} aria-hidden>
      {series.map(({ name, className }) => (
        <span key={name}>
          <i className={className} /> {name}
        </span>
      ))}
    </div>
  );
  return (
    <Section title={title} actions={series.length > 1 && legend}>
      <div className={styles.chart}>
        <div className={styles.scale} aria-hidden>
          <span>{format(top)}</span>
          <span>0</span>
        </div>
        <ol className={styles.bars} aria-label={title}>
          {days.map((day) => (
            <li
              key={day.day}
              title={wordsFor(day)}
              onPointerUp={({ pointerType }) => pointerType === 'touch' && ui.say(wordsFor(day))}
            >
              <ScreenReaderOnly>{wordsFor(day)}</ScreenReaderOnly>
              {series.map(({ name, className, of }) => (
                <i
                  key={name}
                  className={className}
                  style={{ height: `${(100 * of(day)) / top}%`, minHeight: of(day) > 0 ? 2 : 0 }}
                />
              ))}
            </li>
          ))}
        </ol>
        <div className={styles.dates} aria-hidden>
          <span>{formatDate(days[0]!.day)}</span>
          <span>Today</span>
        </div>
      </div>
    </Section>
  );
}

function Figures({ days }: { days: ActivityDay[] }): ReactNode {
  const sum = (of: (day: ActivityDay) => number): number => days.reduce((total, day) => total + of(day), 0);
  const received = sum((day) => day.received);
  const answered = sum((day) => day.answered);
  if (received + answered === 0)
    return (
      <Empty
        icon={ActivityIcon}
        title="Nothing in this time"
        advice="Tasks received and answered are counted here, day by day."
      />
    );
  const totals = {
    Received: received.toLocaleString(),
    Answered: answered.toLocaleString(),
    'Mean time to answer':
      answered > 0 ? formatDuration(sum((day) => (day.answerMs ?? 0) * day.answered) / answered) : 'None yet',
  };
  return (
    <>
      <dl className={styles.totals}>
        {Object.entries(totals).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Muted>A task that was only declined or archived does not count as answered.</Muted>
      <Chart
        title="Tasks a day"
        days={days}
        format={(count) => count.toLocaleString()}
        series={[
          { name: 'Received', className: styles.quiet, of: (day) => day.received },
          { name: 'Answered', className: styles.strong, of: (day) => day.answered },
        ]}
      />
      {answered > 0 && (
        <Chart
          title="Time to answer"
          days={days}
          format={formatDuration}
          series={[{ name: 'Mean', className: styles.strong, of: (day) => day.answerMs ?? 0 }]}
        />
      )}
    </>
  );
}

export function Activity(): ReactNode {
  const [span, setSpan] = useState<keyof typeof SPANS>('30d');
  const days = useApiKeepingPrevious('activity.days', { days: Number.parseInt(span) });
  return (
    <Page
      title="Activity"
      wide
      actions={<BareSelect aria-label="Period" options={SPANS} value={span} onChange={setSpan} />}
    >
      {days && <Figures days={days} />}
    </Page>
  );
}
